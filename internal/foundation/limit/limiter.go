package limit

import (
	"context"
	"net/netip"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/cidr"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// Limiter keeps a token bucket for each key. A bucket holds rate.Count tokens, starts
// full and refills evenly over rate.Per. Callers prefix keys by purpose: "miss:" + address.
//
// A Limiter never fails: one that loses its shared state falls back to limits of its own.
// The zero [Rate] allows everything.
type Limiter interface {
	// Take removes n tokens and returns 0, or removes none and returns how long it will be
	// until there are n. More than rate.Count are never given: that wait is rate.Per.
	Take(ctx context.Context, key string, rate Rate, n int) (wait time.Duration)
	// Peek returns what taking one token would, and takes none.
	Peek(ctx context.Context, key string, rate Rate) (wait time.Duration)
	// Refund puts back n tokens, as far as the bucket has room.
	Refund(ctx context.Context, key string, rate Rate, n int)
}

// Exceeded returns the error for a caller who must wait. what is a plural, such as "new links".
func Exceeded(what string, wait time.Duration) *fault.Error {
	wait = time.Duration(fault.RetrySeconds(wait)) * time.Second
	return fault.New(fault.RateLimited, "rate_limited", "Too many %s. Try again in %s.", what, wait).After(wait)
}

// Check returns the error that spending one token would, and spends none.
func Check(ctx context.Context, limiter Limiter, key string, rate Rate, what string) error {
	if wait := limiter.Peek(ctx, key, rate); wait > 0 {
		return Exceeded(what, wait)
	}
	return nil
}

// Spend takes n tokens, or returns a [fault.RateLimited] error about what.
func Spend(ctx context.Context, limiter Limiter, key string, rate Rate, n int, what string) error {
	wait := limiter.Take(ctx, key, rate, n)
	switch {
	case wait == 0:
		return nil
	case n > rate.Count:
		return fault.New(fault.RateLimited, "rate_limited",
			"The limit on %s is %s. Send at most %d at a time.", what, rate, rate.Count).After(wait)
	}
	return Exceeded(what, wait)
}

// AddrKey names the client at addr. An IPv6 client is its [cidr.Subscriber] network.
// The key shows the address, so a Limiter that shares its keys must hash them under a secret.
func AddrKey(addr netip.Addr) string {
	addr = addr.Unmap()
	if addr.Is6() {
		return cidr.Subscriber(addr).String()
	}
	return addr.String()
}
