// A seeded bug in Go; see bugs.c.
package main

//go:noinline
func count(seen map[string]int, word string) {
	seen[word]++ // BUG panic
}

func main() {
	for i := 0; i < 100; i++ {
		go func() { select {} }()
	}
	println("counting")
	count(nil, "tea")
}
