// A seeded bug in Go; see bugs.c.
package main

//go:noinline
func count(seen map[string]int, word string) {
	seen[word]++ // BUG panic
}

func main() {
	count(nil, "tea")
}
