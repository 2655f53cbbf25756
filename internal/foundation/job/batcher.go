package job

import (
	"runtime"
	"sync"
)

// Batcher turns calls that come together into one. No timer gathers them: the first caller yields to the goroutines
// that are ready to run, and then makes the call for all that have joined. So an idle process has batches of one.
type Batcher[In, Out any] struct {
	size int
	call func([]In) ([]Out, error)

	mu   sync.Mutex
	open *batch[In, Out]
}

type batch[In, Out any] struct {
	in   []In
	out  []Out
	err  error
	done chan struct{}
}

// NewBatcher returns a Batcher that hands call up to size inputs. Unless it fails, call returns an output for each.
// Callers cannot give up, so it must have a deadline of its own, and must not panic.
func NewBatcher[In, Out any](size int, call func([]In) ([]Out, error)) *Batcher[In, Out] {
	return &Batcher[In, Out]{size: size, call: call}
}

// Do returns the output for in, or the error of its batch.
func (b *Batcher[In, Out]) Do(in In) (out Out, _ error) {
	b.mu.Lock()
	if b.open == nil || len(b.open.in) == b.size {
		b.open = &batch[In, Out]{done: make(chan struct{})}
	}
	own, place := b.open, len(b.open.in)
	own.in = append(own.in, in)
	b.mu.Unlock()

	if place == 0 {
		b.run(own)
	}
	if <-own.done; own.err == nil {
		out = own.out[place]
	}
	return out, own.err
}

func (b *Batcher[In, Out]) run(own *batch[In, Out]) {
	defer close(own.done)
	runtime.Gosched()
	b.mu.Lock()
	if b.open == own {
		b.open = nil
	}
	b.mu.Unlock()
	own.out, own.err = b.call(own.in)
}
