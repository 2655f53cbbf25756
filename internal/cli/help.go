package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// respelled turns the other usual ways to ask for help or the version into the grammar's.
func respelled(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return slices.Concat(args[1:], []string{"--help"})
	case args[0] == "--version":
		return slices.Concat([]string{"version"}, args[1:])
	}
	return args
}

// commandPath returns the command whose help explains err, which came from parsing args.
func commandPath(err error, args []string) string {
	parse, ok := errors.AsType[*kong.ParseError](err)
	if !ok || parse.Context == nil || parse.Context.Selected() == nil {
		return "shorthop"
	}
	command := parse.Context.Selected()
	if command.Parent.DefaultCmd == command && !slices.Contains(args, command.Name) {
		command = command.Parent // a mistyped subcommand is taken for an argument of the default one
	}
	return command.FullPath()
}

// hideOtherSettings leaves in a command's help only the groups of settings that its tag "settings" names.
// It still accepts the others, so that it can be given all that serve is.
func hideOtherSettings(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		if !command.Tag.Has("settings") {
			continue
		}
		shown := strings.Split(command.Tag.Get("settings"), ",")
		for _, flag := range command.Flags {
			flag.Hidden = flag.Group != nil && !slices.Contains(shown, flag.Group.Key)
		}
	}
	return nil
}

// completeHelp fills in what the tags of flags leave out.
func completeHelp(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		switch flag, isFlag := node.(*kong.Flag); {
		case !isFlag:
		case flag.Tag.Has("doc"): // a field of the client's, as each filter is, which has a description in the API
			flag.Help, flag.PlaceHolder = cmp.Or(flag.Help, flag.Tag.Get("doc")), "NAME"
		case flag.PlaceHolder == "" && !flag.HasDefault: // --team=TEAM, and not --team=STRING
			flag.PlaceHolder = strings.ToUpper(flag.Name)
		}
		return next(nil)
	})
}
