package cli

import (
	"bufio"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/shorthop/shorthop/client"
)

// linkArgument names one link.
type linkArgument struct {
	Link   string `arg:"" help:"A code, or a whole short URL."`
	Domain string `placeholder:"HOST" help:"The code's domain, if it is not the default one."`
}

func (a linkArgument) ref() client.LinkRef { return linkRef(a.Link, a.Domain) }

// linkArguments name several links.
type linkArguments struct {
	Links  []string `arg:"" name:"link" help:"Codes, or whole short URLs."`
	Domain string   `placeholder:"HOST" help:"The codes' domain, if it is not the default one."`
}

// optionalLinks are the links of a command that can also take all of a team's or a user's.
type optionalLinks struct {
	Links  []string `arg:"" optional:"" name:"link" help:"Codes, or whole short URLs."`
	Domain string   `placeholder:"HOST" help:"The codes' domain, if it is not the default one."`
}

// each calls do for every link, also after one has failed.
func (a linkArguments) each(do func(client.LinkRef) error) error {
	var failures []error
	for _, text := range a.Links {
		if err := do(linkRef(text, a.Domain)); err != nil {
			failures = append(failures, linkError{text, err})
		}
	}
	return errors.Join(failures...)
}

// teamFlag names the one team that a command is about.
type teamFlag struct {
	Team string `help:"The team, in place of your default team."`
}

// linkRef reads a short URL, which has the server's base path before its code, or else a bare code.
func linkRef(text, domain string) client.LinkRef {
	short, err := url.Parse(text)
	if err != nil || short.Host == "" || (short.Scheme != "http" && short.Scheme != "https") {
		return client.LinkRef{Domain: domain, Code: text}
	}
	prefix := "/"
	if server, err := url.Parse(serverURL()); err == nil {
		prefix = strings.TrimRight(server.Path, "/") + "/"
	}
	code, found := strings.CutPrefix(short.Path, prefix)
	if !found {
		code = strings.TrimPrefix(code, "/")
	}
	return client.LinkRef{Domain: short.Host, Code: code}
}

// password returns a flag's value, or the first line of standard input if that is "-".
func (s *stdio) password(flag string) (string, error) {
	if flag != "-" {
		return flag, nil
	}
	line, err := bufio.NewReader(s.in).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if line = strings.TrimRight(line, "\r\n"); line == "" {
		return "", usagef("standard input holds no password")
	}
	return line, nil
}

// open opens the file that an argument names, which is standard input for "-".
func (s *stdio) open(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(s.in), nil
	}
	return os.Open(name)
}
