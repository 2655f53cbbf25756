package abuse_test

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

var maker = auth.User{ID: member.User, Team: member.Team}

func (f fixture) newLink(t *testing.T) link.Link {
	t.Helper()
	return linktest.Create(t, f.links, linktest.To("https://example.com/"))
}

// onNode returns a service over the same stores, which it reaches as option says.
func (f fixture) onNode(option func(*link.Config)) *abuse.Service {
	config := f.links.Config
	option(&config)
	f.links = linktest.New(config)
	return abuse.NewService(f.config())
}

func (f fixture) wantDown(t *testing.T, want bool, links ...link.Link) {
	t.Helper()
	for _, l := range links {
		if got := linktest.Stored(t, f.links, l).Block == link.TakenDown; got != want {
			t.Errorf("%s: taken down is %t", l.Key.Code, got)
		}
	}
}

func (f fixture) takeDown(t *testing.T, l link.Link) {
	t.Helper()
	_, err := f.TakeDown(t.Context(), admin, l.Key, "")
	check(t, err)
}

func wantChanged(t *testing.T, want int, all func(context.Context, auth.Actor, auth.User) (int, error), user auth.User) {
	t.Helper()
	if got, err := all(t.Context(), admin, user); got != want || err != nil {
		t.Errorf("changed %d links, %v; want %d", got, err, want)
	}
}

func TestTakingDownAllReachesEveryTeam(t *testing.T) {
	f := newFixture(t)
	bystander := f.newLink(t)
	var links []link.Link
	for _, team := range []ref.Team{admin.Team, member.Team} {
		draft := linktest.To("https://example.com/")
		draft.Team = &team
		made, err := f.links.Create(t.Context(), admin, draft)
		check(t, err)
		links = append(links, made.Link)
	}
	user := auth.User{ID: admin.User, Team: admin.Team}
	wantChanged(t, 2, unexplained(f.TakeDownAll), user)
	f.wantDown(t, true, links...)
	f.wantDown(t, false, bystander)
	wantChanged(t, 2, f.ReinstateAll, user)
	f.wantDown(t, false, links...)
}

func TestReinstatingAllLeavesSingleTakedowns(t *testing.T) {
	f := newFixture(t)
	before, during, lifted, other := f.newLink(t), f.newLink(t), f.newLink(t), f.newLink(t)
	f.takeDown(t, before)
	f.takeDown(t, lifted)
	wantChanged(t, 0, f.ReinstateAll, maker)
	_, err := f.Reinstate(t.Context(), admin, lifted.Key)
	check(t, err)

	wantChanged(t, 3, unexplained(f.TakeDownAll), maker)
	f.takeDown(t, during)
	wantChanged(t, 2, f.ReinstateAll, maker)
	f.wantDown(t, true, before, during)
	f.wantDown(t, false, lifted, other)
}

func TestASingleTakedownThatRacesWithTakingDownAllStays(t *testing.T) {
	for _, before := range []string{"takedowns", "links"} {
		f := newFixture(t)
		l := f.newLink(t)
		var faults linktest.Faults
		faults.Set(func(bucket string, write func() error) error {
			if bucket == before {
				faults.Set(nil)
				f.takeDown(t, l)
			}
			return write()
		})
		wantChanged(t, 0, unexplained(f.onNode(faults.Inject).TakeDownAll), maker)
		wantChanged(t, 0, f.ReinstateAll, maker)
		f.wantDown(t, true, l)
	}
}

func TestAReinstatementThatTimedOutCannotUndoALaterTakedown(t *testing.T) {
	f := newFixture(t)
	l := f.newLink(t)
	f.takeDown(t, l)
	var faults linktest.Faults
	faults.FailFrom("links", 0, linktest.Late)
	if _, err := f.onNode(faults.Inject).Reinstate(t.Context(), admin, l.Key); err == nil {
		t.Fatal("the failure was not reported")
	}
	f.takeDown(t, l)
	faults.Land()
	f.wantDown(t, true, l)
}

func TestTakedownsOfVersion1CanBeReinstated(t *testing.T) {
	f := newFixture(t)
	asReleased := func() link.Link {
		l := f.newLink(t)
		l.Version, l.Block = 2, link.TakenDown
		check(t, f.links.Store.Update(t.Context(), l, link.SystemAuthor))
		return l
	}
	first := asReleased()
	wantChanged(t, 1, f.ReinstateAll, maker)
	f.wantDown(t, false, first)

	earlier := asReleased()
	wantChanged(t, 1, unexplained(f.TakeDownAll), maker)
	wantChanged(t, 1, f.ReinstateAll, maker)
	f.wantDown(t, true, earlier)
	_, err := f.Reinstate(t.Context(), admin, earlier.Key)
	check(t, err)
	f.wantDown(t, false, first, earlier)
}

func TestTakingDownAllCanBeCutShortAtAnyWrite(t *testing.T) {
	for _, fate := range linktest.Fates {
		for step := 0; ; step++ {
			f := newFixture(t)
			single, a, b := f.newLink(t), f.newLink(t), f.newLink(t)
			f.takeDown(t, single)
			check(t, f.FileReport(t.Context(), netip.MustParseAddr("203.0.113.7"), f.links.Domains.ShortURL(a.Key), ""))
			var faults linktest.Faults
			failed := faults.FailFrom("", step, fate)
			claimed, err := f.onNode(faults.Inject).TakeDownAll(t.Context(), admin, maker, "")
			if !failed() {
				break
			}
			down := f.blockedLinks(t) - 1
			if err == nil || claimed > down || step > 0 && !strings.Contains(fault.From(err).Detail, fmt.Sprint("at least ", claimed)) {
				t.Errorf("%s write %d: claimed %d with %d down, and %v", fate, step, claimed, down, err)
			}
			wantChanged(t, 2-down, unexplained(f.TakeDownAll), maker)
			faults.Land()
			if reports, err := f.Reports(t.Context(), admin); len(reports) != 0 || err != nil {
				t.Errorf("%s write %d: the queue is %v, %v", fate, step, reports, err)
			}
			wantChanged(t, 2, f.ReinstateAll, maker)
			f.wantDown(t, true, single)
			f.wantDown(t, false, a, b)
		}
	}
}

// slowScan gets through one page of one link before its request ends.
type slowScan struct {
	link.Store
	end context.CancelFunc
}

func (s slowScan) Scan(ctx context.Context, cursor string, _ int) (link.Page, error) {
	defer s.end()
	return s.Store.Scan(ctx, cursor, 1)
}

func TestARunThatOutlastsItsRequestIsResumed(t *testing.T) {
	f := newFixture(t)
	for range 4 {
		f.newLink(t)
	}
	last, err := f.links.Create(t.Context(), admin, linktest.To("https://example.com/"))
	check(t, err)
	movedToAnotherTeam := auth.User{ID: admin.User, Team: 9, Disabled: true}
	for range 4 {
		ctx, end := context.WithCancel(t.Context())
		node := f.onNode(func(c *link.Config) { c.Store = slowScan{c.Store, end} })
		if _, err := node.TakeDownAll(ctx, admin, movedToAnotherTeam, ""); !fault.Is(err, fault.Unavailable) {
			t.Fatalf("got %v", err)
		}
	}
	pages := 0
	node := f.onNode(func(c *link.Config) { c.Store = slowScan{c.Store, func() { pages++ }} })
	wantChanged(t, 1, unexplained(node.TakeDownAll), movedToAnotherTeam)
	f.wantDown(t, true, last.Link)
	if pages > 2 {
		t.Errorf("the last run read %d pages", pages)
	}
}

func TestARepeatedRunFindsWhatAnEnabledUserMadeMeanwhile(t *testing.T) {
	f := newFixture(t)
	for range 4 {
		f.newLink(t)
	}
	ctx, end := context.WithCancel(t.Context())
	node := f.onNode(func(c *link.Config) { c.Store = slowScan{c.Store, end} })
	if _, err := node.TakeDownAll(ctx, admin, maker, ""); !fault.Is(err, fault.Unavailable) {
		t.Fatalf("got %v", err)
	}
	// The scan that was cut short has passed this link's time.
	_, err := f.links.Import(t.Context(), admin, maker.Team, []link.Imported{{
		Options: link.Options{URL: "https://example.com/"}, CreatedBy: maker.ID, CreatedAt: time.Unix(1, 0),
	}}, false)
	check(t, err)
	node = f.onNode(func(c *link.Config) { c.Store = slowScan{c.Store, func() {}} })
	wantChanged(t, 1, unexplained(node.TakeDownAll), maker)
}

// unexplained gives TakeDownAll the form of ReinstateAll.
func unexplained(takeDown func(context.Context, auth.Actor, auth.User, string) (int, error)) func(context.Context, auth.Actor, auth.User) (int, error) {
	return func(ctx context.Context, actor auth.Actor, user auth.User) (int, error) {
		return takeDown(ctx, actor, user, "")
	}
}
