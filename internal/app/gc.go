package app

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// minGarbage is the growth between two collections below which they would come too often.
const minGarbage = 24 << 20

// paceCollector lets a large heap grow by half before it is collected, unless the operator has set GOGC. Go would
// let it double, though it is mostly the cache, which makes little garbage.
func (n *Node) paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live, current := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 100
	n.every(time.Second, "pace the garbage collector", func(context.Context) error {
		metrics.Read(live)
		if percent := gcPercent(live[0].Value.Uint64()); percent != current {
			current = percent
			debug.SetGCPercent(percent)
		}
		return nil
	})
}

// gcPercent returns the GOGC, from 50 to 100, that lets a heap with so many live bytes grow by about minGarbage.
// It is rounded down to tens so that it seldom changes, since each change stops the world.
func gcPercent(live uint64) int {
	percent := 100 * minGarbage / max(live, 1)
	return int(min(max(percent, 50), 100)) / 10 * 10
}
