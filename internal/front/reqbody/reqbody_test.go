package reqbody

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const unknownLength = -1

func user(id ref.User) auth.Actor { return auth.Actor{User: id, Role: auth.Member} }

func post(body io.Reader, length int64) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", body)
	r.ContentLength = length
	return r
}

func text(size int) *http.Request { return post(bytes.NewReader(make([]byte, size)), int64(size)) }

// readLater starts to read a batch, and returns a function that says how that has gone so far.
func readLater(b *Budget, r *http.Request, from auth.Actor) (outcome func() (*Body, error)) {
	var body *Body
	err := errWaiting
	go func() { body, err = b.Read(r, from, JSONBatch) }()
	synctest.Wait()
	return func() (*Body, error) {
		synctest.Wait()
		return body, err
	}
}

var errWaiting = errors.New("still waiting")

func want(t *testing.T, outcome func() (*Body, error), wanted error) *Body {
	t.Helper()
	body, err := outcome()
	if !errors.Is(err, wanted) {
		t.Fatalf("got %v, want %v", err, wanted)
	}
	return body
}

// stalled is a request that declares the largest body, and stops sending once it has passed for a large one.
func stalled(t *testing.T) *http.Request {
	rest, hangUp := io.Pipe()
	t.Cleanup(func() { hangUp.CloseWithError(io.ErrUnexpectedEOF) })
	return post(io.MultiReader(bytes.NewReader(make([]byte, smallBytes+1)), rest), JSONBatch.MaxBytes).WithContext(t.Context())
}

func TestABodyArrivesWholeUpToItsLimitAndLeavesNothingHeld(t *testing.T) {
	b := NewBudget(limit.NewBuckets())
	for _, size := range []int{0, 1, smallBytes, smallBytes + 1, megabyte, megabyte + 1} {
		sent := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		for _, length := range []int64{int64(size), unknownLength} {
			body, err := b.Read(post(iotest.HalfReader(bytes.NewReader(sent)), length), user(1), JSON)
			if size > megabyte {
				if !fault.Is(err, fault.TooLarge) {
					t.Errorf("%d bytes as %d gave %v", size, length, err)
				}
				continue
			}
			if err != nil || !bytes.Equal(body.Bytes, sent) {
				t.Fatalf("%d bytes as %d came changed, or not at all: %v", size, length, err)
			}
			body.Close()
		}
		cut := io.MultiReader(bytes.NewReader(sent[:size/2]), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := b.Read(post(cut, unknownLength), user(1), JSON); !errors.Is(err, ErrIncomplete) {
			t.Errorf("half of %d bytes gave %v", size, err)
		}
	}
	if b.bodies.held.Acquire(t.Context(), heldBytes) != nil || b.decoding.Acquire(t.Context(), decodingBytes) != nil || len(b.bodies.shares) > 0 {
		t.Error("room is still held")
	}
}

func TestAStalledSenderHoldsUpOnlyTheirOwnLargeBodies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(limit.NewBuckets())
		for range shareRequests {
			want(t, readLater(b, stalled(t), user(1)), errWaiting)
		}
		want(t, readLater(b, stalled(t), user(1)), limit.ErrOverloaded)
		want(t, readLater(b, text(smallBytes), user(1)), nil)
		want(t, readLater(b, text(16*megabyte), user(2)), nil)
	})
}

func TestLargeBodiesTakeTurnsToBeDecoded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(limit.NewBuckets())
		first := want(t, readLater(b, text(16*megabyte), user(1)), nil)
		list := "[" + strings.Repeat("0,", smallValues) + "0]" // few bytes, but many values
		second := readLater(b, post(strings.NewReader(list), unknownLength), user(2))
		want(t, second, errWaiting)
		want(t, readLater(b, text(100), user(2)), nil)
		first.Decoded()
		want(t, second, nil)
	})
}

func TestLargeAnswersHoldUpOnlyTheirOwnUsersLargeAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(limit.NewBuckets())
		hold := func(ctx context.Context, to ref.User, size int, wanted error) {
			t.Helper()
			if err := b.Hold(ctx, user(to), size); !errors.Is(err, wanted) {
				t.Fatalf("got %v, want %v", err, wanted)
			}
		}
		export, finish := context.WithCancel(t.Context())
		hold(export, 1, shareBytes, nil)
		hold(t.Context(), 1, megabyte, limit.ErrOverloaded)
		hold(t.Context(), 1, SmallAnswerBytes, nil)
		hold(t.Context(), 2, megabyte, nil)
		want(t, readLater(b, text(16*megabyte), user(1)), nil)
		finish()
		hold(t.Context(), 1, megabyte, nil)
	})
}

func TestAWaitForRoomEndsInARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(limit.NewBuckets())
		for id := range ref.User(heldBytes / shareBytes) {
			want(t, readLater(b, stalled(t), user(id+1)), errWaiting)
		}
		if _, err := b.Read(text(megabyte), user(9), JSON); !errors.Is(err, limit.ErrOverloaded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnAddressWithoutCredentialsGetsFewLargeBodies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, stranger := NewBudget(limit.NewBuckets()), auth.Actor{Addr: netip.MustParseAddr("192.0.2.1")}
		for range anonymousRate.Count {
			want(t, readLater(b, text(2*smallBytes), stranger), nil).Close()
		}
		if _, err := b.Read(text(2*smallBytes), stranger, JSON); !fault.Is(err, fault.RateLimited) {
			t.Errorf("got %v", err)
		}
		want(t, readLater(b, text(smallBytes), stranger), nil)
	})
}

func FuzzNoJSONHasMoreValuesThanAreCounted(f *testing.F) {
	for _, seed := range []string{`1`, `[]`, `{"a":[1,{"b":"\\"},"\",["],"c":{}}`, `["\\\\",0,0]`} {
		f.Add([]byte(seed))
	}
	var size func(value any) int
	size = func(value any) int {
		n := 1
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				n += size(item)
			}
		case map[string]any:
			for _, item := range value {
				n += size(item)
			}
		}
		return n
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var tree any
		if counted := countJSONValues(data); json.Unmarshal(data, &tree) == nil && counted < size(tree) {
			t.Errorf("%s has %d values, and %d were counted", data, size(tree), counted)
		}
	})
}

func TestPunctuationInAStringIsNotCounted(t *testing.T) {
	if err := JSON.Check([]byte(`{"title":"\"` + strings.Repeat(",[{", 100_000) + `"}`)); err != nil {
		t.Error(err)
	}
}
