// A seeded bug in Go; see bugs.c.
package main

import "os"

//go:noinline
func count(seen map[string]int, word string) {
	seen[word]++ // BUG panic
}

type shelf struct{ width, depth int }

//go:noinline
func (s *shelf) size() int {
	return s.depth // BUG nil
}

func main() {
	for i := 0; i < 100; i++ {
		go func() { select {} }()
	}
	println("counting")
	switch os.Args[len(os.Args)-1] {
	case "nil":
		println((*shelf)(nil).size())
	case "deadlock":
		<-make(chan int)
	}
	count(nil, "tea")
}
