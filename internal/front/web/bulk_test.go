package web_test

import (
	"fmt"
	"testing"

	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
)

func TestTheBulkBar(t *testing.T) {
	t.Parallel()
	s, b := newSite(t, siteOptions{}), browsertest.Start(t)
	for i := range 52 { // two pages, and a third with item1 and item0
		s.addTagged(fmt.Sprint("item", i), "all")
	}
	b.Open(s.url + "/-/password?token=" + s.passwordToken(admin))
	b.Enter(password)
	b.ExpectRefusal(s.url + "/-/links")
	tick := func(codes ...string) {
		for _, code := range codes {
			b.Click(`[name=link][value="0/` + code + `"]`)
		}
	}
	wantInView := func(selector string) {
		b.Await(fmt.Sprintf(`(() => {
			const element = document.querySelector(%q), box = element.getBoundingClientRect();
			return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
		})()`, selector))
	}

	t.Log("far down the list, the bar is in view with a count")
	for _, width := range []int64{360, 1280} {
		b.Resize(width, 600)
		b.Open(s.url + "/-/links?tag=all")
		tick("item28", "item27")
		b.Await("scrollY > 600")
		b.AwaitText("[data-chosen]", "2 chosen")
		wantInView("[data-chosen]")
		wantInView("[value=delete]")
	}

	t.Log("a tag of spaces is an error beside the field, and the ticks and the filter stay")
	b.Fill("[name=tags]", "   ")
	b.Follow("[value=tag]")
	b.Await(`document.activeElement.name === "tags" && document.activeElement.ariaInvalid === "true" && location.search === "?tag=all"`)
	b.AwaitText(".bulk #bulk-tags-note", "Type a tag first.")
	b.AwaitText("[data-chosen]", "2 chosen")
	wantInView("#bulk-tags-note")
	inspectPage(t, b, "links-bulk-refused")

	t.Log("a partial failure is a warning that names the link")
	full := make([]string, link.MaxTags-1)
	for i := range full {
		full[i] = fmt.Sprint("tag", i)
	}
	must(s.Links.Edit(t.Context(), s.admin(), s.stored("item27").Key, link.Patch{AddTags: full}))
	b.Fill("[name=tags]", "new")
	b.Follow("[value=tag]")
	b.AwaitText("#notice.warn", "Tagged 1 link. Left 1 link unchanged: A link can have at most 20 tags. (/item27)")
	wantInView("#notice")

	t.Log("deleting all of the last page shows the page before")
	b.Follow("[rel=next]")
	b.Follow("[rel=next]")
	for _, step := range []struct{ notice, first string }{{"Deleted 2 links.", "/item26"}, {"Deleted 25 links.", "/item51"}} {
		b.Click("[data-choose-all]")
		b.Follow("[value=delete]")
		b.AwaitText("#notice.good", step.notice)
		b.AwaitText(".list .name", step.first)
	}
}
