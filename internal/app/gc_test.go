package app

import "testing"

func TestASmallHeapDoublesAndALargeOneGrowsByHalf(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 100, 10: 100, 24: 100, 25: 90, 30: 80, 40: 60, 48: 50, 100_000: 50} {
		if got := gcPercent(megabytes << 20); got != want {
			t.Errorf("%d MB may grow by %d%%, want %d%%", megabytes, got, want)
		}
	}
}
