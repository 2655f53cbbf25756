package link

import (
	"context"
	"errors"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/foundation/weburl"
)

// maxAliasParts bounds the lookups of a visit, however many slashes its path has.
const maxAliasParts = 5

// Prefixes yields each start of a path that can be the code of a link that takes paths,
// with what follows its slash. The longest comes first.
func Prefixes(path string) iter.Seq2[string, string] {
	return func(yield func(code, rest string) bool) {
		parts := strings.SplitN(path, "/", maxAliasParts+1)
		end := len(path)
		for i := len(parts) - 1; i > 0; i-- {
			end -= len(parts[i]) + 1
			// "docs/" and "docs/.." are spellings of "docs", which must get those segments as part of its path.
			last, _ := utf8.DecodeLastRuneInString(weburl.Unescape(path[:end]))
			if rest := path[end+1:]; rest != "" && (i == 1 || !isTrailing(last)) && !yield(path[:end], rest) {
				return
			}
		}
	}
}

// OtherPrefixes is for a visited code that matches an alias only in another case. It yields those of the visit's [Prefixes]
// that the alias spells differently. If one is a case-sensitive code, the visit belongs to that link and not to the alias.
// Otherwise the alias "abc1234/x" would take the path "x" from the generated code "aBc1234". A create cannot
// prevent that, since a generated code cannot be found from its other spellings.
func OtherPrefixes(visited, alias string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for code := range Prefixes(visited) {
			if !strings.HasPrefix(alias, code+"/") && !yield(code) {
				return
			}
		}
	}
}

// checkAliasAbove refuses an alias below a link that the actor cannot edit, as "docs/install" is below "docs".
// It does so even if "docs" does not take paths yet. If its owner turns that on later, they could not tell which paths others had taken.
func (s *Service) checkAliasAbove(ctx context.Context, actor auth.Actor, key ref.Link) error {
	above, found, err := s.foreignLinkAbove(ctx, actor, key, func(*Link) bool { return true })
	if found {
		return fault.New(fault.Conflict, "alias_taken", "Everything below /%s belongs to someone else's link. Choose another alias.", above).In("alias")
	}
	return err
}

// checkPathsAbove refuses to let "docs/install" start taking paths if "docs" already takes them, and the actor cannot edit "docs".
// checkAliasAbove does not prevent that case when "docs" is made after "docs/install".
func (s *Service) checkPathsAbove(ctx context.Context, actor auth.Actor, before, after *Link) error {
	if before.TakesPath() || !after.TakesPath() {
		return nil
	}
	above, found, err := s.foreignLinkAbove(ctx, actor, before.Key, (*Link).TakesPath)
	if !found {
		return err
	}
	option := "forward_path"
	if after.Template {
		option = "template"
	}
	return fault.New(fault.Conflict, "alias_taken", "The paths below this link go to /%s, which is someone else's.", above).In(option)
}

// foreignLinkAbove returns the longest of the [Prefixes] of key's code that is the code of a link
// which the actor cannot edit, and for which counts is true.
func (s *Service) foreignLinkAbove(ctx context.Context, actor auth.Actor, key ref.Link, counts func(*Link) bool) (code string, found bool, _ error) {
	for code := range Prefixes(key.Code) {
		switch l, _, err := s.lookupSpelling(ctx, key.Domain, code); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return "", false, err
		case counts(&l) && (actor.Anonymous() || actor.MayWrite(l.Team) != nil):
			return code, true, nil
		}
	}
	return "", false, nil
}
