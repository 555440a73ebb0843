package ledger

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// maxReaders bounds the descriptors and buffers that a listing takes.
const maxReaders = 4

// inParallel returns what work makes of each item, in their order.
func inParallel[I, R any](items []I, work func(I) R) []R {
	results := make([]R, len(items))
	var taken atomic.Int64
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxReaders, len(items)) {
		readers.Go(func() {
			for n := taken.Add(1); n <= int64(len(items)); n = taken.Add(1) {
				results[n-1] = work(items[n-1])
			}
		})
	}
	readers.Wait()
	return results
}
