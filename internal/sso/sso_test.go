package sso_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/sso"
	"github.com/shorthop/shorthop/internal/sso/ssotest"
	"github.com/shorthop/shorthop/internal/testenv"
)

var (
	stranger = auth.Actor{Addr: netip.MustParseAddr("192.0.2.1")}
	ada      = ssotest.Person("ada", "writers")
)

// fleet is a provider and a store, on which a test starts as many nodes as it likes.
type fleet struct {
	*ssotest.Provider
	t      *testing.T
	config sso.Config
	store  record.Store
	log    *slog.Logger
	logged bytes.Buffer
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{Provider: ssotest.Start(t), t: t, store: sqlitetest.Store(t).Records()}
	f.config = f.Config("https://sho.example", "writers=marketing:member", "readers=marketing:viewer", "readers=sales:viewer", "it=admin")
	f.log = slog.New(slog.NewTextHandler(&f.logged, nil))
	must(f.users().Bootstrap(t.Context(), ""))
	return f
}

func (f *fleet) users() *auth.Service { return auth.NewService(f.store, limit.NewBuckets(), f.log) }

func (f *fleet) node() *sso.Service {
	return sso.NewService(f.config, f.users(), limit.NewBuckets(), f.log)
}

// begin returns the attempt as its cookie comes back, and the query of its callback.
func (f *fleet) begin(node *sso.Service) (sso.Attempt, url.Values) {
	attempt := sso.NewAttempt()
	back := f.Approve(must(node.Begin(f.t.Context(), attempt)))
	return sso.DecodeAttempt(attempt.Encode()), back.Query()
}

func (f *fleet) signIn(node *sso.Service, person ssotest.Claims) (sso.Outcome, error) {
	f.SignsIn(person)
	attempt, query := f.begin(node)
	return node.Finish(f.t.Context(), stranger, attempt, query)
}

// rights describes what the named user may do.
func (f *fleet) rights(name string) string {
	users := f.users()
	user := must(users.User(f.t.Context(), auth.System, name))
	rights := []string{fmt.Sprint("admin:", user.Role == auth.Admin)}
	for _, m := range user.Memberships {
		rights = append(rights, fmt.Sprint(must(users.TeamName(f.t.Context(), m.Team)), ":", m.Role))
	}
	return strings.Join(rights, " ")
}

func (f *fleet) stored() int { return len(must(f.store.Scan(f.t.Context(), "", 1000)).Records) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func wantCode(t *testing.T, what string, err error, code string) {
	t.Helper()
	if err == nil || fault.From(err).Code != code {
		t.Errorf("%s: got %v; want %s", what, err, code)
	}
}

func TestOneNodeFinishesWhatAnotherBeganAndBeginningStoresNothing(t *testing.T) {
	f := newFleet(t)
	first, second, before := f.node(), f.node(), f.stored()
	f.SignsIn(ada)
	attempt, query := f.begin(first)
	for range 20 {
		f.begin(first)
	}
	if f.stored() != before || f.Calls(ssotest.Discovery) != 1 {
		t.Errorf("starting sign-ins stored %d records, and ran discovery %d times", f.stored()-before, f.Calls(ssotest.Discovery))
	}
	out := must(second.Finish(t.Context(), stranger, attempt, query))
	actor := must(f.users().Session(t.Context(), out.Session, stranger.Addr))
	if name := must(f.users().UserName(t.Context(), actor.User)); name != "ada" {
		t.Errorf("the session is that of %q", name)
	}
	wantCode(t, "the same callback again", errOf(second.Finish(t.Context(), stranger, attempt, query)), "sso_unverified")
}

func TestTheRequestToTheProviderHasPKCEAndNeverTheVerifier(t *testing.T) {
	f := newFleet(t)
	attempt := sso.NewAttempt()
	page := must(f.node().Begin(t.Context(), attempt))
	query := must(url.Parse(page)).Query()
	for name, want := range map[string]string{
		"response_type": "code", "code_challenge_method": "S256", "scope": "openid profile email", "redirect_uri": "https://sho.example/-/sso/callback",
	} {
		if query.Get(name) != want {
			t.Errorf("%s is %q; want %q", name, query.Get(name), want)
		}
	}
	for _, name := range []string{"state", "nonce"} {
		if value := query.Get(name); len(value) < 43 || strings.Count(page, value) != 1 || oauth2.S256ChallengeFromVerifier(value) == query.Get("code_challenge") {
			t.Errorf("%s is short, or is used for something else too, in %s", name, page)
		}
	}
	if strings.Contains(page, must(url.ParseQuery(attempt.Encode())).Get("secret")) {
		t.Errorf("%s holds the attempt's secret", page)
	}
}

func TestACallbackThatIsNotOfTheAttemptIsRefused(t *testing.T) {
	f := newFleet(t)
	node := f.node()
	f.SignsIn(ada)
	mine, query := f.begin(node)
	other, otherQuery := f.begin(node)
	finish := func(attempt sso.Attempt, name, value string) error {
		changed := must(url.ParseQuery(query.Encode()))
		changed.Set(name, value)
		return errOf(node.Finish(t.Context(), stranger, attempt, changed))
	}
	wantCode(t, "a wrong state", finish(mine, "state", otherQuery.Get("state")), "sso_wrong_state")
	wantCode(t, "no state", finish(mine, "state", ""), "sso_wrong_state")
	wantCode(t, "another browser", finish(other, "", ""), "sso_wrong_state")
	noCookie := sso.DecodeAttempt("")
	wantCode(t, "no cookie", errOf(node.Finish(t.Context(), stranger, noCookie, f.Approve(must(node.Begin(t.Context(), noCookie))).Query())), "sso_wrong_state")
	wantCode(t, "another issuer", finish(mine, "iss", "https://other.example"), "sso_unverified")
	wantCode(t, "a person who cancelled", finish(mine, "error", "access_denied"), "sso_declined")
	if calls := f.Calls(ssotest.Token); calls != 0 {
		t.Errorf("the provider was sent %d of these codes", calls)
	}
	wantCode(t, "the code of another attempt", finish(mine, "code", otherQuery.Get("code")), "sso_unverified")
	must(node.Finish(t.Context(), stranger, mine, query))
}

func TestAWrongTokenSignsNobodyIn(t *testing.T) {
	f := newFleet(t)
	node, before := f.node(), f.stored()
	for _, c := range []struct {
		claim string
		value any
		cause string
	}{
		{"nonce", "another", "wrong nonce"},
		{"nonce", nil, "wrong nonce"},
		{"aud", "another", "expected audience"},
		{"aud", []string{ssotest.ClientID, "another"}, "issued to the client"},
		{"azp", "another", "issued to the client"},
		{"iss", "https://other.example", "different provider"},
		{"exp", time.Now().Add(-time.Minute).Unix(), "expired"},
		{"exp", nil, "expired"},
		{"sub", "", "no subject"},
		{"groups", []any{"writers", 1}, "list of strings"},
	} {
		f.logged.Reset()
		person := ada.With(nil)
		person[c.claim] = c.value
		out, err := f.signIn(node, person)
		wantCode(t, fmt.Sprint(c.claim, "=", c.value), err, "sso_unverified")
		if out.Session != "" || out.Subject != "" || f.stored() != before || !strings.Contains(f.logged.String(), c.cause) {
			t.Errorf("%s=%v gave %+v, stored %d records, and logged: %s", c.claim, c.value, out, f.stored()-before, &f.logged)
		}
	}
	must(f.signIn(node, ada.With(ssotest.Claims{"aud": []string{ssotest.ClientID, "another"}, "azp": ssotest.ClientID})))
}

func TestARotatedKeyIsFetchedAndAnUnpublishedOneIsRefused(t *testing.T) {
	f := newFleet(t)
	node := f.node()
	must(f.signIn(node, ada))
	f.RotateKey(false)
	wantCode(t, "a key that the provider does not publish", errOf(f.signIn(node, ada)), "sso_unverified")
	f.RotateKey(true)
	must(f.signIn(node, ada))
}

func TestGroupsGiveTheRightsAtEachSignIn(t *testing.T) {
	f := newFleet(t)
	node := f.node()
	for _, c := range []struct {
		groups any
		want   string
	}{
		{[]string{"readers", "Writers"}, "admin:false marketing:viewer sales:viewer"},
		{[]string{"readers", "writers"}, "admin:false marketing:member sales:viewer"},
		{[]string{"it", "writers"}, "admin:true marketing:member"},
		{"writers", "admin:false marketing:member"},
	} {
		must(f.signIn(node, ada.With(ssotest.Claims{"groups": c.groups})))
		if got := f.rights("ada"); got != c.want {
			t.Errorf("%v gives %q; want %q", c.groups, got, c.want)
		}
	}

	for _, overage := range []ssotest.Claims{
		{"groups": nil, "hasgroups": true},
		{"groups": nil, "_claim_names": ssotest.Claims{"groups": "src1"}, "_claim_sources": ssotest.Claims{"src1": ssotest.Claims{"endpoint": f.Issuer + "/graph"}}},
	} {
		wantCode(t, "too many groups", errOf(f.signIn(node, ada.With(overage))), "sso_too_many_groups")
	}
	if got := f.rights("ada"); got != "admin:false marketing:member" || f.Calls("/graph") != 0 {
		t.Errorf("after an overage, ada has %q, and its pointer was followed %d times", got, f.Calls("/graph"))
	}

	// Refused people get no account, and more of them store nothing more.
	wantCode(t, "a person in no group", errOf(f.signIn(node, ssotest.Person("first"))), "no_group")
	before := f.stored()
	out, err := f.signIn(node, ssotest.Person("guest", "visitors", "*"))
	if !errors.Is(err, auth.ErrNoGroup) || out.Subject != "id-guest" || f.stored() != before {
		t.Errorf("a person in no mapped group got %+v and %v, and %d records", out, err, f.stored()-before)
	}
	if users := must(f.users().Users(t.Context(), auth.System)); len(users) != 2 {
		t.Errorf("the users are %+v", users)
	}
	f.config = f.Config("https://sho.example", "*=staff:viewer")
	must(f.signIn(f.node(), ssotest.Claims{"sub": "7", "email": "guest@example.com"}))
	if got := f.rights("guest@example.com"); got != "admin:false staff:viewer" {
		t.Errorf("the group * gives %q", got)
	}
}

func TestAnInviteeCannotTakeAMappedTeamByJoiningUnderItsName(t *testing.T) {
	f, ctx := newFleet(t), t.Context()
	users := f.users()
	sso.NewService(f.config, users, limit.NewBuckets(), f.log)
	must(users.Bootstrap(ctx, ""))

	admin := must(users.ActorOf(ctx, must(users.User(ctx, auth.System, auth.AdminName)).ID))
	invitation := must(users.Invite(ctx, admin, auth.InvitationDraft{}))
	wantCode(t, "a team of their own called Sales", errOf(users.Accept(ctx, invitation.Token, "Sales", "a long enough password")), "name_taken")
	must(users.Accept(ctx, invitation.Token, "sam", "a long enough password"))
}

func TestClaimsThatTheTokenLacksComeFromUserInfo(t *testing.T) {
	f := newFleet(t)
	node, bare := f.node(), ssotest.Claims{"sub": "id-ada"}
	f.Replace(ssotest.UserInfo, ssotest.JSON(http.StatusOK, ada))
	must(f.signIn(node, bare))

	f.Replace(ssotest.UserInfo, ssotest.JSON(http.StatusOK, ssotest.Person("other", "it")))
	wantCode(t, "claims of another subject", errOf(f.signIn(node, bare)), "sso_unverified")
	f.Replace(ssotest.UserInfo, ssotest.JSON(http.StatusInternalServerError, nil))
	wantCode(t, "no answer", errOf(f.signIn(node, bare)), "sso_unavailable")
	if got := f.rights("ada"); got != "admin:false marketing:member" {
		t.Errorf("ada has %q", got)
	}
	must(f.signIn(node, ada)) // a whole token needs no UserInfo
}

func TestDiscoveryIsLazyCheckedAndTriedAgain(t *testing.T) {
	f := newFleet(t)
	var node *sso.Service
	for cause, handler := range map[string]http.HandlerFunc{
		"503":             ssotest.JSON(http.StatusServiceUnavailable, nil),
		"too large":       ssotest.JSON(http.StatusOK, f.Document().With(ssotest.Claims{"padding": strings.Repeat("x", 1<<20)})),
		"did not match":   ssotest.JSON(http.StatusOK, f.Document().With(ssotest.Claims{"issuer": f.Issuer + "/other"})),
		"not an https://": ssotest.JSON(http.StatusOK, f.Document().With(ssotest.Claims{"token_endpoint": "http://provider.invalid/token"})),
		"302":             http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP,
	} {
		f.Replace(ssotest.Discovery, handler)
		f.logged.Reset()
		calls := f.Calls(ssotest.Discovery)
		if node = f.node(); f.Calls(ssotest.Discovery) != calls {
			t.Error("the start of a node called the provider")
		}
		wantCode(t, cause, errOf(node.Begin(t.Context(), sso.NewAttempt())), "sso_unavailable")
		if !strings.Contains(f.logged.String(), cause) {
			t.Errorf("the log lacks %q: %s", cause, &f.logged)
		}
	}
	f.Replace(ssotest.Discovery, nil)
	testenv.Eventually(t, "discovery to be tried again", func() bool { return errOf(node.Begin(t.Context(), sso.NewAttempt())) == nil })
}

func TestOnlyAFewRequestsWaitForAProviderThatHangs(t *testing.T) {
	const requests, mayWait = 40, 32
	f := newFleet(t)
	node := f.node()
	hanging, release := context.WithCancel(t.Context())
	defer release()
	f.Replace(ssotest.Discovery, func(w http.ResponseWriter, r *http.Request) {
		<-hanging.Done()
		ssotest.JSON(http.StatusOK, f.Document())(w, r)
	})
	answers := make(chan error, requests)
	var group sync.WaitGroup
	for range requests {
		group.Go(func() { answers <- errOf(node.Begin(t.Context(), sso.NewAttempt())) })
	}
	for range requests - mayWait {
		wantCode(t, "one request too many", <-answers, "sso_unavailable")
	}
	release()
	group.Wait()
	for range mayWait {
		if err := <-answers; err != nil {
			t.Errorf("a request that waited: %v", err)
		}
	}
}

func TestTheSecretIsNeverLoggedAndMadeUpCodesAreLimited(t *testing.T) {
	f := newFleet(t)
	node := f.node()
	header := base64.StdEncoding.EncodeToString([]byte(ssotest.ClientID + ":" + url.QueryEscape(ssotest.ClientSecret)))
	f.Replace(ssotest.Token, func(w http.ResponseWriter, r *http.Request) {
		ssotest.JSON(http.StatusUnauthorized, ssotest.Claims{"error": "invalid_client " + ssotest.ClientSecret, "error_description": r.Header.Get("Authorization")})(w, r)
	})
	err := errOf(f.signIn(node, ada))
	wantCode(t, "a refused client", err, "sso_unverified")
	f.Replace(ssotest.Token, ssotest.JSON(http.StatusBadGateway, nil))
	said := f.logged.String() + err.Error()
	if !strings.Contains(said, "invalid_client") || strings.Contains(said, ssotest.ClientSecret) || strings.Contains(said, header) {
		t.Errorf("the log and the error say: %s", said)
	}

	wantCode(t, "a token endpoint that is down", errOf(f.signIn(node, ada)), "sso_unavailable")
	var codes []string
	for range 60 {
		codes = append(codes, fault.From(errOf(f.signIn(node, ada))).Code)
	}
	if !slices.Contains(codes, "rate_limited") {
		t.Errorf("60 failures in a row got %v", codes)
	}
}

func TestTheSecretGoesInTheFormOnlyIfTheProviderTakesNoOtherWay(t *testing.T) {
	f := newFleet(t)
	f.Replace(ssotest.Discovery, ssotest.JSON(http.StatusOK, f.Document().With(ssotest.Claims{"token_endpoint_auth_methods_supported": []string{"client_secret_post"}})))
	sent := make(chan string, 2)
	f.Replace(ssotest.Token, func(w http.ResponseWriter, r *http.Request) {
		sent <- r.PostFormValue("client_secret") + r.Header.Get("Authorization")
		w.WriteHeader(http.StatusBadRequest)
	})
	wantCode(t, "a refused code", errOf(f.signIn(f.node(), ada)), "sso_unverified")
	if got := <-sent; got != ssotest.ClientSecret || len(sent) != 0 {
		t.Errorf("the provider got %q, and %d more requests", got, len(sent))
	}
}
