package web

import (
	"github.com/shorthop/shorthop/internal/abuse"
)

const blocksPath = "/-/admin/blocks"

func (a *App) blocksPage(r *request) error {
	blocks, err := a.Abuse.Blocks(r.Context(), r.actor)
	if err != nil {
		return err
	}
	stopped, err := a.Links.ListBlocked(r.Context(), r.actor, r.value("q"), r.value("cursor"), linksPerPage)
	if err != nil {
		return err
	}
	reasons, err := a.Links.TakedownReasons(r.Context(), stopped.Links)
	if err != nil {
		return err
	}
	var rows []linkRow
	for _, l := range stopped.Links {
		row := a.row(l)
		if row.Owner, err = a.ownerName(r, l.Team); err != nil {
			return err
		}
		row.Reason = reasons[l.Key]
		rows = append(rows, row)
	}
	var others pager
	if r.value("cursor") != "" {
		others.First = address(blocksPath, "q", r.value("q")) + "#stopped"
	}
	if stopped.Next != "" {
		others.Next = address(blocksPath, "q", r.value("q"), "cursor", stopped.Next) + "#stopped"
	}
	return r.render("blocks", struct {
		Blocks shortlist[abuse.Block]
		Links  []linkRow
		Pager  pager
	}{narrow(blocks, r.value("q"), func(b abuse.Block) string { return b.Pattern + " " + b.Reason }), rows, others})
}

func (a *App) addBlock(r *request) error {
	block := abuse.Block{Pattern: r.value("pattern"), Reason: r.value("reason"), Allow: r.value("allow") != ""}
	if _, err := a.Abuse.AddBlock(r.Context(), r.actor, block); err != nil {
		r.reject("block", blocksPath, err)
		return a.blocksPage(r)
	}
	return r.redirect(blocksPath, "The block is saved, in place of any for the same target. It applies to existing links too.")
}

func (a *App) removeBlock(r *request) error {
	return r.removed(blocksPath, "The block is removed.", a.Abuse.RemoveBlock(r.Context(), r.actor, r.value("id")))
}
