// Package cli is the shorthop command line. Most commands are clients of the API.
package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/alecthomas/kong"
)

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1 // wholly or in part
	exitUsage  = 2
)

const description = `Shorthop is a URL shortener.

Commands that go through the API call the server at SHORTHOP_URL (default ` + defaultServer + `) with the key in SHORTHOP_API_KEY, or in the file that SHORTHOP_API_KEY_FILE names.`

// root is the grammar. A command's Run method can ask for a context.Context, the
// *stdio, and a *client.Client made from the environment.
type root struct {
	directCommands

	Shorten  shortenCommand  `cmd:"" group:"Links" help:"Make a short link and print it, or make one for each URL of a list."`
	Put      putCommand      `cmd:"" group:"Links" help:"Make a link with this code, or replace all its options."`
	List     listCommand     `cmd:"" group:"Links" help:"List, search or filter links."`
	Show     showCommand     `cmd:"" group:"Links" help:"Show one link."`
	Edit     editCommand     `cmd:"" group:"Links" help:"Change links."`
	Move     moveCommand     `cmd:"" group:"Links" help:"Move links, or all of a team's, to another team."`
	Delete   deleteCommand   `cmd:"" group:"Links" help:"Delete links. Their codes never go to another team."`
	Undelete undeleteCommand `cmd:"" group:"Links" help:"Bring back deleted links."`
	History  historyCommand  `cmd:"" group:"Links" help:"Show who changed a link, and how."`
	Revert   revertCommand   `cmd:"" group:"Links" help:"Take a link back to an earlier version."`
	Tag      tagCommand      `cmd:"" group:"Links" help:"Manage tags."`
	QR       qrCommand       `cmd:"" group:"Links" name:"qr" help:"Draw a link's QR code."`

	Stats  statsCommand  `cmd:"" group:"Statistics" help:"Draw the statistics of a link, a tag or all links."`
	Clicks clicksCommand `cmd:"" group:"Statistics" help:"List single clicks, oldest first, or a link's latest."`
	Share  shareCommand  `cmd:"" group:"Statistics" help:"Manage pages of statistics that need no sign-in."`

	Import  importCommand  `cmd:"" group:"Data in and out" help:"Import links from another shortener, a spreadsheet or an export."`
	Export  exportCommand  `cmd:"" group:"Data in and out" help:"Export links as CSV or JSON Lines."`
	Webhook webhookCommand `cmd:"" group:"Data in and out" help:"Manage webhooks, which post link events and clicks."`

	User         userCommand         `cmd:"" group:"Administration" help:"Manage users."`
	Team         teamCommand         `cmd:"" group:"Administration" help:"Manage teams."`
	Key          keyCommand          `cmd:"" group:"Administration" help:"Manage API keys."`
	Invitation   invitationCommand   `cmd:"" group:"Administration" help:"Manage invitations to make an account."`
	PasswordLink passwordLinkCommand `cmd:"" group:"Administration" help:"Manage links that set a user's password."`
	Domain       domainCommand       `cmd:"" group:"Administration" help:"Manage domains."`
	Block        blockCommand        `cmd:"" group:"Administration" help:"Block targets, and take links down."`
	Report       reportCommand       `cmd:"" group:"Administration" help:"Work through the public's reports."`
	Audit        auditCommand        `cmd:"" group:"Administration" help:"Read the audit log: sign-ins and every change."`

	Healthcheck healthcheckCommand `cmd:"" group:"Other" help:"Exit with 0 if the server is ready."`
	Completion  completionCommand  `cmd:"" group:"Other" help:"Print a completion script for bash, zsh or fish."`
	Complete    completeCommand    `cmd:"" hidden:""`
	Version     versionCommand     `cmd:"" group:"Other" help:"Print the version."`

	JSON bool `help:"Print JSON, for programs."`
}

// Run runs the command that args name, without the program's own name, and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var (
		grammar root
		helped  bool
		std     = &stdio{in: stdin, out: stdout, err: stderr}
	)
	parser := kong.Must(&grammar,
		kong.Name("shorthop"),
		kong.Description(description),
		kong.Writers(stdout, stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 110}),
		kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.PostBuild(completeHelp),
		kong.PostBuild(hideOtherSettings),
		kong.Bind(std),
		kong.BindToProvider(connect),
	)
	// The parser would put U+FFFD in place of such bytes, and so shorten another address.
	if i := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		std.notef("shorthop: argument %d is not UTF-8 text: check the terminal's encoding", i+1)
		return exitUsage
	}
	command, err := parser.Parse(respelled(args))
	if helped {
		return exitDone
	}
	if err != nil {
		std.notef("shorthop: %v", err)
		std.notef("Run %q for usage.", commandPath(err, args)+" --help")
		return exitUsage
	}
	std.json = grammar.JSON
	if err := command.Run(); err != nil {
		std.fail(err)
		if errors.As(err, new(usageError)) {
			return exitUsage
		}
		return exitFailed
	}
	return exitDone
}
