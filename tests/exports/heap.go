// Writes a heap profile in which main.block, inlined into main.main, holds 8 MiB.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var blocks [8][]byte

func block() []byte { return make([]byte, 1<<20) }

func main() {
	runtime.MemProfileRate = 1
	for i := range blocks {
		blocks[i] = block()
	}
	runtime.GC()
	runtime.GC()
	file, err := os.Create(os.Args[1])
	if err == nil {
		err = pprof.WriteHeapProfile(file)
	}
	if err != nil {
		panic(err)
	}
}
