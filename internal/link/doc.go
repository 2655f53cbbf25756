// Package link defines a short link and the rules for making and changing one.
// The API, the web app and the importers all go through its [Service].
//
// Start with link.go and options.go, which say what a link is, and store.go, which says what a backend must do.
// The other files fall into these groups:
//
//	stored form     encoding*, unreadable
//	options         options_table, parts, rules*, conditions, card, utm, template, tags, screen
//	a visit         spellings, route, forward, qr, spend
//	creating        draft, create, insert, reservation, alias*, quota
//	changing        update, which the others build on; edit, patch, put, revive, revert, move, takedown
//	many at once    batch for a list of keys; walk and retag for all that match
//	finding         query, filter, list, survey, words*, prefilter
//	history         event*
//	importing       import*, provenance
//	background      watch, upkeep, erase
package link
