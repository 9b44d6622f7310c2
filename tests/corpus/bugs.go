// A seeded bug in Go; see bugs.c.
package main

import (
	"os"
	"regexp"
	"runtime/debug"
	"unsafe"
)

//go:noinline
func count(seen map[string]int, word string) {
	seen[word]++ // BUG panic
}

type shelf struct{ width, depth int }

//go:noinline
func (s *shelf) size() int {
	return s.depth // BUG nil
}

func dive(depth int) int { return dive(depth+1) + 1 } // BUG deep

func main() {
	for i := 0; i < 100; i++ {
		go func() { select {} }()
	}
	println("counting")
	switch os.Args[len(os.Args)-1] {
	case "nil":
		println((*shelf)(nil).size())
	case "library":
		regexp.MustCompile("(") // BUG library
	case "wild":
		*(*int)(unsafe.Pointer(uintptr(0xdead00000))) = 1 // BUG wild
	case "deep":
		debug.SetMaxStack(1 << 20)
		dive(0)
	case "deadlock":
		<-make(chan int)
	}
	count(nil, "tea")
}
