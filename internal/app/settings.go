package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/weburl"
	"github.com/shorthop/shorthop/internal/front/api"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/webhook"
)

// Role is a part of the work that a node takes on.
type Role string

// The roles.
const (
	RoleAPI      Role = "api"
	RoleRedirect Role = "redirect"
	RoleWorker   Role = "worker"
)

// Settings is the one table of what an operator can set. The tags make each field a flag and a variable.
type Settings struct {
	Listen         string         `group:"Serving" env:"SHORTHOP_LISTEN" default:"127.0.0.1:8080" help:"Address to serve plain HTTP on."`
	BaseURL        string         `group:"Serving" env:"SHORTHOP_BASE_URL" placeholder:"URL" help:"Public address, perhaps with a path. By default it follows --listen."`
	Roles          []Role         `group:"Serving" env:"SHORTHOP_ROLES" default:"api,redirect,worker" enum:"api,redirect,worker" help:"What this node does. api includes the web app; worker loads clicks, delivers webhooks, sweeps and rescans."`
	TrustedProxies server.Proxies `group:"Serving" env:"SHORTHOP_TRUSTED_PROXIES" default:"loopback" help:"Whose forwarding and country headers count: CIDRs, loopback, private or none."`
	ClientIPHeader string         `group:"Serving" env:"SHORTHOP_CLIENT_IP_HEADER" name:"client-ip-header" default:"X-Forwarded-For" help:"The header in which trusted proxies name the client."`
	CORSOrigins    api.Origins    `group:"Serving" env:"SHORTHOP_CORS_ORIGINS" name:"cors-origins" placeholder:"ORIGIN" help:"Origins, or *, whose pages may call the API with a key."`
	ShlinkAPI      bool           `group:"Serving" env:"SHORTHOP_SHLINK_API" name:"shlink-api" help:"Serve Shlink's REST API under /rest/, for its apps and extensions."`
	ShutdownDelay  Duration       `group:"Serving" env:"SHORTHOP_SHUTDOWN_DELAY" default:"0" help:"How long to keep serving, not ready, before draining."`
	MetricsListen  string         `group:"Serving" env:"SHORTHOP_METRICS_LISTEN" placeholder:"ADDRESS" help:"Serve /metrics and pprof here, away from the public port."`
	LogLevel       slog.Level     `group:"Serving" env:"SHORTHOP_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`

	HTTPSAuto     bool     `group:"HTTPS" env:"SHORTHOP_HTTPS_AUTO" name:"https-auto" help:"Get and renew certificates for the base URL's host and the registered domains. This accepts the CA's terms of service."`
	HTTPSCert     []string `group:"HTTPS" env:"SHORTHOP_HTTPS_CERT" name:"https-cert" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain, reloaded when it changes. Repeat it for more."`
	HTTPSKey      []string `group:"HTTPS" env:"SHORTHOP_HTTPS_KEY" name:"https-key" placeholder:"FILE" help:"The private key of each --https-cert."`
	HTTPSListen   string   `group:"HTTPS" env:"SHORTHOP_HTTPS_LISTEN" name:"https-listen" default:":443" help:"Address to serve HTTPS on, once it is on."`
	HTTPListen    string   `group:"HTTPS" env:"SHORTHOP_HTTP_LISTEN" name:"http-listen" default:":80" help:"Address that redirects to HTTPS and answers the CA, once HTTPS is on; or none."`
	ACMEDirectory string   `group:"HTTPS" env:"SHORTHOP_ACME_DIRECTORY" name:"acme-directory" placeholder:"URL" help:"The CA of --https-auto. By default it is Let's Encrypt."`
	ACMEEmail     string   `group:"HTTPS" env:"SHORTHOP_ACME_EMAIL" name:"acme-email" placeholder:"ADDRESS" help:"A contact to give the CA."`
	ACMERoots     string   `group:"HTTPS" env:"SHORTHOP_ACME_ROOTS" name:"acme-roots" placeholder:"FILE" help:"PEM certificates that vouch for a private CA's directory."`
	HSTS          Duration `group:"HTTPS" env:"SHORTHOP_HSTS" name:"hsts" default:"0" help:"How long browsers must refuse plain HTTP for every domain served, such as 365d. It also works behind a proxy that ends TLS."`

	OIDCIssuer      string   `group:"Single sign-on" env:"SHORTHOP_OIDC_ISSUER" name:"oidc-issuer" placeholder:"URL" help:"Sign people in through this OpenID Connect provider. The client's secret goes in SHORTHOP_OIDC_CLIENT_SECRET."`
	OIDCClientID    string   `group:"Single sign-on" env:"SHORTHOP_OIDC_CLIENT_ID" name:"oidc-client-id" placeholder:"ID" help:"This server's client ID at the provider."`
	OIDCGroup       []string `group:"Single sign-on" env:"SHORTHOP_OIDC_GROUP" name:"oidc-group" placeholder:"GROUP=TEAM:ROLE" help:"What a group gives: GROUP=TEAM:member, GROUP=TEAM:viewer or GROUP=admin. The group * is everyone. Repeat it."`
	OIDCGroupsClaim string   `group:"Single sign-on" env:"SHORTHOP_OIDC_GROUPS_CLAIM" name:"oidc-groups-claim" default:"groups" help:"The claim that lists a person's groups."`
	OIDCOnly        bool     `group:"Single sign-on" env:"SHORTHOP_OIDC_ONLY" name:"oidc-only" help:"No passwords, except for the user admin."`

	DataDir      string `group:"Storage" env:"SHORTHOP_DATA_DIR" default:"shorthop-data" help:"Folder for the embedded databases and the click spool."`
	Store        string `group:"Storage" env:"SHORTHOP_STORE" placeholder:"URL" help:"Where links and users live: embedded, postgres://… or dynamodb://TABLE?region=…"`
	StoreReplica string `group:"Storage" env:"SHORTHOP_STORE_REPLICA" placeholder:"URL" help:"A copy of the store that visits read first."`
	Cache        string `group:"Storage" env:"SHORTHOP_CACHE" placeholder:"URL" help:"Shared cache and rate limits: valkey://… or redis://…"`
	ClickStream  string `group:"Storage" env:"SHORTHOP_CLICK_STREAM" placeholder:"URL" help:"embedded, postgres://… or kinesis://STREAM?region=… By default it is with the store."`
	ClickStore   string `group:"Storage" env:"SHORTHOP_CLICK_STORE" placeholder:"URL" help:"embedded, postgres://… or clickhouse://… By default it is with the store."`

	AllowSchemes      []string  `group:"Links" env:"SHORTHOP_ALLOW_SCHEMES" default:"http,https" help:"Schemes that targets may have."`
	DefaultExpiry     Duration  `group:"Links" env:"SHORTHOP_DEFAULT_EXPIRY" default:"never" help:"Lifetime of links that name no expiry."`
	PurgeDeletedAfter Retention `group:"Links" env:"SHORTHOP_PURGE_AFTER" name:"purge-after" default:"30d" help:"When a deleted link's data is erased. Until then it can be undeleted."`
	PurgeExpiredAfter Retention `group:"Links" env:"SHORTHOP_PURGE_EXPIRED_AFTER" default:"never" help:"The same for expired links."`
	BrowserCache      Duration  `group:"Links" env:"SHORTHOP_BROWSER_CACHE" default:"0" help:"How long a browser may keep a redirect. Such visits are not counted."`
	AuditRetention    Retention `group:"Links" env:"SHORTHOP_AUDIT_RETENTION" default:"365d" help:"How long links' histories and the audit log are kept."`

	CDNCache      Duration `group:"CDN" env:"SHORTHOP_CDN_CACHE" name:"cdn-cache" default:"0" help:"How long a CDN may keep a plain redirect."`
	CDNPurgeURL   []string `group:"CDN" env:"SHORTHOP_CDN_PURGE_URL" name:"cdn-purge-url" placeholder:"URL" help:"Where to send purges. Repeat it for each Cloudflare zone, Fastly service or Varnish."`
	CDNPurgeDelay Duration `group:"CDN" env:"SHORTHOP_CDN_PURGE_DELAY" name:"cdn-purge-delay" default:"3s" help:"When to purge a second time: 2s more than the replicas' lag."`

	ClickRetention Retention `group:"Clicks" env:"SHORTHOP_CLICK_RETENTION" default:"30d" help:"How long single clicks are kept. Rollups stay."`
	GeoIPDB        string    `group:"Clicks" env:"SHORTHOP_GEOIP_DB" name:"geoip-db" placeholder:"FILE" help:"An mmdb file of countries or of cities."`
	GeoIPCities    bool      `group:"Clicks" env:"SHORTHOP_GEOIP_CITIES" name:"geoip-cities" help:"Record each click's city too. --geoip-db must be a file of cities."`
	CountryHeader  string    `group:"Clicks" env:"SHORTHOP_COUNTRY_HEADER" placeholder:"NAME" help:"A CDN's country header, such as CF-IPCountry."`
	BotNetworks    []string  `group:"Clicks" env:"SHORTHOP_BOT_NETWORKS" placeholder:"FILE|URL" help:"A list of CIDRs, one a line, whose visitors are bots. Repeat it, or separate several with commas."`

	Anonymous     bool       `group:"Abuse" env:"SHORTHOP_ANONYMOUS" help:"Allow creating without a key. Such links end after 2 years without a click."`
	CreateRate    limit.Rate `group:"Abuse" env:"SHORTHOP_CREATE_RATE" default:"6000/m" help:"New links for each user and each address. 0 is no limit."`
	AnonymousRate limit.Rate `group:"Abuse" env:"SHORTHOP_ANONYMOUS_RATE" default:"10/m" help:"New links without a key, for each address."`
	MissRate      limit.Rate `group:"Abuse" env:"SHORTHOP_MISS_RATE" default:"120/m" help:"Unknown codes for each address."`
	Blocklist     []string   `group:"Abuse" env:"SHORTHOP_BLOCKLIST" placeholder:"FILE|URL" help:"A list of blocked domains and URLs. Repeat it, or separate several with commas."`

	WebhookAllow webhook.Allowed `group:"Webhooks" env:"SHORTHOP_WEBHOOK_ALLOW" default:"none" help:"Addresses that are not public and that webhooks may call: CIDRs, loopback, private or none."`

	// These have no flags, since other users of a machine can read a command line.
	AdminKey         string `kong:"-"`
	CDNPurgeToken    string `kong:"-"`
	OIDCClientSecret string `kong:"-"`
}

func (s *Settings) has(role Role) bool { return slices.Contains(s.Roles, role) }

// reserves reports whether the server's own routes would hide a link with this code, or the paths below it.
func (s *Settings) reserves(code string) bool {
	return server.Owns("/"+code) || s.ShlinkAPI && strings.HasPrefix("/"+code+"/", server.ShlinkPath)
}

// eventRetention gives "never" as a century, which every store can add to a time.
func (s *Settings) eventRetention() time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return cmp.Or(time.Duration(s.AuditRetention), century)
}

// check finds the mistakes that need no server to be found, all at once.
func (s *Settings) check() error {
	_, schemesErr := weburl.ParseSchemes(s.AllowSchemes)
	problems := []error{
		blame("--allow-schemes", schemesErr),
		blame("--client-ip-header", checkHeaderName(s.ClientIPHeader)),
		blame("--country-header", checkHeaderName(s.CountryHeader)),
	}
	if len(s.Roles) == 0 {
		problems = append(problems, errors.New("--roles: name at least one of api, redirect and worker"))
	}
	if s.BaseURL != "" {
		_, err := domain.ParseBaseURL(s.BaseURL)
		problems = append(problems, blame("--base-url", err))
	}
	return errors.Join(append(problems, s.checkHTTPS(), s.checkSSO(), s.checkStorage())...)
}

// base returns the public address of a node whose listener is bound to the given address.
func (s *Settings) base(bound string) (domain.BaseURL, error) {
	if s.BaseURL != "" {
		return domain.ParseBaseURL(s.BaseURL)
	}
	host, _, _ := net.SplitHostPort(s.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	_, port, _ := net.SplitHostPort(bound)
	return domain.ParseBaseURL("http://" + net.JoinHostPort(host, port))
}

func checkHeaderName(name string) error {
	if name != "" && !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%q is not the name of a header", name)
	}
	return nil
}

// blame makes err name the setting to look at. It returns nil for nil.
func blame(setting string, err error) error { return fault.Wrap(setting, err) }
