package cli_test

import (
	"image/color"
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/logo/logotest"
)

func TestADomainTakesItsBrandAndAppFilesFromFiles(t *testing.T) {
	term := newTerminal(t)
	logo := writeTemp(t, "logo.png", string(logotest.Disc(32, color.Black)))
	term.run("domain add go.example --brand-name Acme --expired-url example.com/ended --brand-logo", logo, "--assetlinks", writeTemp(t, "a.json", "\ufeff[]\r\n"))
	term.run("domain edit go.example --brand-color 0b5fff --apple-app-site-association", writeTemp(t, "aasa", `{"applinks": {}}`))
	term.run("domain show go.example").says("Expired URL https://example.com/ended", "Acme", "#0b5fff", "shorthop-logo.png", `{"applinks":{}}`, "Android apps []")
	term.exits(1, "domain edit go.example --assetlinks", logo).says("logo.png is not JSON")
	term.exits(1, "domain edit go.example --brand-logo", writeTemp(t, "empty.png", "")).says("empty")

	term.run("shorten example.com --alias menu --domain go.example")
	term.run("qr menu --domain go.example --format svg --color 0b5fff --background fff8e7 --margin 1 --logo").says("#0b5fff", "#fff8e7", `d="M1 1h7`, "<image")

	term.run("domain edit go.example --clear brand-logo,assetlinks,apple-app-site-association,expired-url")
	want := client.Domain{Host: "go.example", Brand: client.Brand{Name: "Acme", Color: "#0b5fff"}}
	if got := parsed[client.Domain](term.run("domain show go.example --json")); got != want {
		t.Errorf("the domain is %+v", got)
	}
}
