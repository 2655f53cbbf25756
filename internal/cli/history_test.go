package cli_test

import (
	"testing"

	"github.com/shorthop/shorthop/client"
)

func TestHistoryRevertAndAudit(t *testing.T) {
	term := newTerminal(t)
	term.run("shorten a.example --alias menu --password secret")
	term.run("edit menu --url b.example --password other")
	term.run("history menu").says("admin link.updated password: replaced; url: https://a.example/ → https://b.example/", "link.created")
	term.exits(1, "revert menu 1 --if-version 1").says("has changed since")
	term.run("revert menu 1").says("leads to https://a.example/", "cannot be restored", "password")
	if events := parsed[[]client.Event](term.run("history menu --json")); len(events) != 3 {
		t.Errorf("the history is %+v", events)
	}

	term.run("block add spam.example")
	term.run("audit --actor admin").says("block.created", "pattern: spam.example", "sho.example/menu")
	term.run("audit --type block --csv").says("id,logged_at,at,type", ",pattern,,spam.example")
	term.exits(1, "audit --type blok").says("Give a type such as")
	term.exits(2, "audit --csv --json").says("--csv or --json")
}
