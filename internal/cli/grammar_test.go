package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestCommandsAndFlagsAreNamedAlike(t *testing.T) {
	aliases, shorts := map[string]string{"add": "create", "remove": "delete"}, map[rune]string{}
	parser := kong.Must(new(root), kong.PostBuild(completeHelp))
	for _, command := range parser.Model.Leaves(true) {
		if alias := aliases[command.Name]; alias != "" && !slices.Contains(command.Aliases, alias) {
			t.Errorf("%s lacks the alias %s", command.Path(), alias)
		}
		for _, flag := range command.Flags {
			if other, taken := shorts[flag.Short]; flag.Short != 0 && taken && other != flag.Name {
				t.Errorf("-%c is both --%s and --%s", flag.Short, other, flag.Name)
			}
			if shorts[flag.Short] = flag.Name; !strings.HasSuffix(flag.Help, ".") && !strings.HasSuffix(flag.Help, "…") || strings.Contains(flag.String(), "STRING") {
				t.Errorf("%s %s has the help %q", command.Path(), flag, flag.Help)
			}
		}
	}
}
