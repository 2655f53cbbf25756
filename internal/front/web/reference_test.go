package web_test

import (
	"net/http"
	"testing"
)

func TestTheReferenceListsAnEnumsValuesAndSaysIfItCanGainMore(t *testing.T) {
	t.Parallel()
	page := newSite(t, siteOptions{}).signedIn(admin).get("/-/docs").want(http.StatusOK)
	page.shows("member | viewer | …", "checking | importing").hides("importing | …")
}
