// Package awsconfig reads the URLs that name a DynamoDB table or a Kinesis stream, and makes
// the SDK's configuration for them.
package awsconfig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"
)

// The SDK keeps 10 idle connections, so a busy node would shake hands for most of its calls.
const idleConnections = 512

// Both services allow these characters in a name. Each checks the length itself.
var validName = regexp.MustCompile(`^[a-zA-Z0-9_.-]+$`)

// Resource is a table or a stream.
type Resource struct {
	Name     string
	Region   string // empty for that of the environment or the profile
	Endpoint string // empty for AWS's own
	Create   bool   // make it if it is not there
}

// Parse reads scheme://NAME?region=&endpoint=&create=true. Its errors never repeat the whole URL.
func Parse(scheme, rawURL string) (Resource, error) {
	u, err := url.Parse(rawURL)
	switch {
	case err != nil || u.Scheme != scheme || !validName.MatchString(u.Host) || (u.Path != "" && u.Path != "/") || u.Fragment != "":
		return Resource{}, fmt.Errorf("write %s://NAME?region=REGION, with a name of letters, digits, _, - and dots", scheme)
	case u.User != nil:
		return Resource{}, errors.New("leave credentials out of the URL: they come from the environment, a profile or a role")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return Resource{}, fmt.Errorf("the URL's parameters: %w", err)
	}
	r := Resource{Name: u.Host}
	for name := range query {
		if err := r.set(name, query.Get(name)); err != nil {
			return Resource{}, err
		}
	}
	return r, nil
}

func (r *Resource) set(name, value string) (err error) {
	switch name {
	case "region":
		r.Region = value
	case "endpoint":
		u, err := url.Parse(value)
		if value != "" && (err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https")) {
			return errors.New("endpoint must be an http or https URL, such as http://127.0.0.1:8000")
		}
		r.Endpoint = value
	case "create":
		if r.Create, err = strconv.ParseBool(value); err != nil {
			return fmt.Errorf("create must be true or false, not %q", value)
		}
	default:
		return fmt.Errorf("unknown parameter %q: there are region, endpoint and create", name)
	}
	return nil
}

// Config returns the SDK's configuration for r, with credentials from its usual chain.
// Clients made from it do not retry; that is the guard's job.
func (r Resource) Config(ctx context.Context) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(r.Region),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns, t.MaxIdleConnsPerHost = idleConnections, idleConnections
		})))
	if err != nil {
		return aws.Config{}, fmt.Errorf("loading the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return aws.Config{}, errors.New("no AWS region is set: add ?region= to the URL, or set AWS_REGION")
	}
	// Set after loading, so that the clients which fetch credentials keep their retries and endpoints.
	cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	cfg.RetryMaxAttempts = 0
	if r.Endpoint != "" {
		cfg.BaseEndpoint = &r.Endpoint
	}
	return cfg, nil
}

// WrongSetting reports whether err is either service's refusal of the credentials or the name.
func WrongSetting(err error) bool {
	return HasCode(err, "AccessDeniedException", "UnrecognizedClientException", "InvalidSignatureException", "ValidationException")
}

// HasCode reports whether err is a service's answer with one of these codes.
func HasCode(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode())
}
