package sso

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// identify trades the code in a callback's query for what the provider says of the person. Its errors are a [signInError].
func (p *provider) identify(ctx context.Context, attempt Attempt, query url.Values) (Claims, error) {
	switch {
	case query.Has("iss") && query.Get("iss") != p.config.Issuer: // RFC 9207
		return Claims{}, signInError{errUnverified, fmt.Errorf("the callback names the issuer %q", query.Get("iss"))}
	case query.Has("error") || query.Get("code") == "":
		return Claims{}, signInError{errDeclined, fmt.Errorf("the callback has no code, but the error %q: %q", query.Get("error"), query.Get("error_description"))}
	}
	endpoints, err := p.endpoints(ctx)
	if err != nil {
		return Claims{}, signInError{errDown, err}
	}
	if !p.waiting.TryAcquire(1) {
		return Claims{}, signInError{errDown, errBusy}
	}
	defer p.waiting.Release(1)

	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := endpoints.oauth.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(attempt.verifier()))
	if err != nil {
		return Claims{}, exchangeError(err)
	}
	all, err := p.verify(ctx, endpoints, tokens, attempt)
	if err != nil {
		return Claims{}, signInError{errUnverified, err}
	}
	// In the code flow, a provider may keep everything but the subject for its UserInfo endpoint.
	if endpoints.UserInfoEndpoint() != "" && all.lacksAny(p.config) {
		if err := all.addUserInfo(ctx, endpoints, tokens); err != nil {
			return Claims{}, err
		}
	}
	claims, err := all.read(p.config)
	if err != nil {
		return Claims{}, signInError{errUnverified, err}
	}
	return claims, nil
}

// exchangeError leaves out the body of the answer, which may repeat the request's credentials in any encoding.
func exchangeError(err error) signInError {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return signInError{errDown, err}
	}
	status := refusal.Response.StatusCode
	cause := fmt.Errorf("the token endpoint answered %d, with the error %q", status, refusal.ErrorCode)
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		return signInError{errDown, cause}
	}
	return signInError{errUnverified, cause}
}

// verify returns the claims of the ID token. go-oidc checks its signature, issuer, audience and times.
func (p *provider) verify(ctx context.Context, endpoints *endpoints, tokens *oauth2.Token, attempt Attempt) (rawClaims, error) {
	text, _ := tokens.Extra("id_token").(string)
	token, err := endpoints.verifier.Verify(ctx, text)
	if err != nil {
		return nil, err
	}
	var all rawClaims
	if err := token.Claims(&all); err != nil {
		return nil, err
	}
	switch party := all.text("azp"); {
	case token.Nonce != attempt.nonce():
		return nil, errors.New("the ID token has the wrong nonce")
	case token.Subject == "":
		return nil, errors.New("the ID token has no subject")
	case party != p.config.ClientID && (party != "" || len(token.Audience) > 1):
		return nil, fmt.Errorf("the ID token was issued to the client %q", party)
	}
	return all, nil
}

// addUserInfo adds the claims that the ID token lacks.
func (c rawClaims) addUserInfo(ctx context.Context, endpoints *endpoints, tokens *oauth2.Token) error {
	var more rawClaims
	info, err := endpoints.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err == nil {
		err = info.Claims(&more)
	}
	if err != nil {
		return signInError{errDown, fmt.Errorf("the UserInfo endpoint: %s", strings.ReplaceAll(err.Error(), tokens.AccessToken, "(the access token)"))}
	}
	if info.Subject != c.text("sub") {
		return signInError{errUnverified, errors.New("the UserInfo endpoint speaks of another subject than the ID token")}
	}
	for name, value := range more {
		if c[name] == nil {
			c[name] = value
		}
	}
	return nil
}
