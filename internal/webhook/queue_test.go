package webhook

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// trial runs a queue against a receiver, by a clock of its own.
type trial struct {
	queue
	elapsed   time.Duration
	attempts  map[string][]time.Duration
	accepted  string // the IDs, in order
	switchOff string
}

// runTrial queues a message for each letter of ids, and runs until none waits or the hook is switched off.
func runTrial(ids string, receive func(id string, elapsed time.Duration) Answer) *trial {
	r := &trial{attempts: map[string][]time.Duration{}}
	for id := range strings.SplitSeq(ids, "") {
		r.Waiting = append(r.Waiting, &message{Delivery: Delivery{ID: id, State: Pending}})
	}
	for began := time.Now(); len(r.Waiting) > 0 && r.switchOff == ""; {
		now := began.Add(r.elapsed)
		due := r.due(now, 1)
		if len(due) == 0 {
			r.elapsed += max(time.Second, r.elapsed/1000)
			continue
		}
		id := due[0].ID
		answer := receive(id, r.elapsed)
		if r.attempts[id] = append(r.attempts[id], r.elapsed); answer.Accepted() {
			r.accepted += id
		}
		r.switchOff = r.noteAnswer(due[0], answer, now)
	}
	return r
}

func status(failing bool, code int) Answer {
	if failing {
		return Answer{Status: code}
	}
	return Answer{Status: http.StatusOK}
}

func TestPausesGrowForThreeDaysAndThenTheHookIsSwitchedOff(t *testing.T) {
	for _, code := range []int{http.StatusServiceUnavailable, http.StatusInternalServerError} {
		r := runTrial("abc", func(string, time.Duration) Answer { return Answer{Status: code} })
		at := r.attempts["a"]
		if at[1] > 10*time.Second || at[3]-at[2] <= at[2]-at[1] || len(at) > 100 {
			t.Errorf("with %d, the attempts came at %v", code, at)
		}
		if r.elapsed < giveUpAfter || r.elapsed > giveUpAfter+2*lastPause || !strings.Contains(r.switchOff, http.StatusText(code)) || len(r.Waiting) != 3 {
			t.Errorf("with %d, it ended after %v with %q, and %d wait", code, r.elapsed, r.switchOff, len(r.Waiting))
		}
	}
}

func TestAnOutageKeepsTheOrder(t *testing.T) {
	for _, outage := range []time.Duration{time.Second, 30 * time.Second, 24 * time.Hour} {
		r := runTrial("abcdefgh", func(_ string, elapsed time.Duration) Answer { return status(elapsed < outage, 0) })
		if r.accepted != "abcdefgh" || r.Missed.Reason != "" {
			t.Errorf("after %v away, the receiver got %q", outage, r.accepted)
		}
	}
}

func TestAMessageThatIsAlwaysRefusedHoldsUpNoOtherForLong(t *testing.T) {
	for code, longest := range map[int]time.Duration{http.StatusBadRequest: 0, http.StatusForbidden: 20 * time.Second, 0: 20 * time.Second} {
		r := runTrial("abc", func(id string, _ time.Duration) Answer { return status(id == "a", code) })
		if r.accepted != "bc" || r.attempts["c"][0] > longest {
			t.Errorf("with %d, the attempts were %v", code, r.attempts)
		}
	}
}

func TestAMessageIsGivenUpOnlyIfOthersAreAccepted(t *testing.T) {
	r := runTrial("ab", func(id string, _ time.Duration) Answer { return status(id == "a", http.StatusForbidden) })
	failed := slices.ContainsFunc(r.Recent, func(d Delivery) bool { return d.ID == "a" && d.State == Failed })
	if r.switchOff != "" || !failed || r.Missed.Reason == "" || r.elapsed < giveUpAfter {
		t.Errorf("after %v the queue is %+v, and the reason to switch off %q", r.elapsed, r.queue, r.switchOff)
	}
}

func TestTheReceiverCanAskForAPauseOrAnEnd(t *testing.T) {
	r := runTrial("ab", func(_ string, elapsed time.Duration) Answer {
		answer := status(elapsed == 0, http.StatusTooManyRequests)
		answer.retryAfter = time.Minute
		return answer
	})
	if r.accepted != "ab" || r.attempts["b"][0] < time.Minute {
		t.Errorf("the attempts were %v", r.attempts)
	}
	if r = runTrial("ab", func(string, time.Duration) Answer { return Answer{Status: http.StatusGone} }); len(r.attempts) != 1 || r.switchOff == "" {
		t.Errorf("after 410 the attempts were %v", r.attempts)
	}
}
