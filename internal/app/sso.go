package app

import (
	"errors"

	"github.com/shorthop/shorthop/internal/sso"
)

// checkSSO refuses what cannot work, and what would do nothing although the operator believes that single sign-on is on.
func (s *Settings) checkSSO() error {
	switch {
	case s.OIDCIssuer == "" && (s.OIDCClientID != "" || len(s.OIDCGroup) > 0 || s.OIDCOnly):
		return errors.New("--oidc-client-id, --oidc-group and --oidc-only: they do nothing without --oidc-issuer")
	case s.OIDCIssuer == "":
		return nil
	case s.OIDCClientID == "":
		return errors.New("--oidc-client-id: --oidc-issuer needs it")
	case s.OIDCClientSecret == "" && s.has(RoleAPI): // other nodes have no use for the secret
		return errors.New("SHORTHOP_OIDC_CLIENT_SECRET: --oidc-issuer needs it")
	case len(s.OIDCGroup) == 0:
		return errors.New("--oidc-group: without one, nobody could sign in; write one such as staff=marketing:member")
	case s.OIDCGroupsClaim == "":
		return errors.New("--oidc-groups-claim: it is empty")
	}
	_, err := s.ssoGroups()
	return errors.Join(blame("--oidc-issuer", sso.CheckIssuer(s.OIDCIssuer)), err)
}

func (s *Settings) ssoGroups() (groups []sso.Group, err error) {
	for _, text := range s.OIDCGroup {
		group, err := sso.ParseGroup(text)
		if err != nil {
			return nil, blame("--oidc-group", err)
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// openSSO returns no service while single sign-on is off.
func (n *Node) openSSO() (service *sso.Service, err error) {
	s := n.settings
	groups, err := s.ssoGroups()
	if err == nil && s.OIDCIssuer != "" {
		service = sso.NewService(sso.Config{
			Issuer: s.OIDCIssuer, ClientID: s.OIDCClientID, ClientSecret: s.OIDCClientSecret, BaseURL: n.domains.Base().String(),
			GroupsClaim: s.OIDCGroupsClaim, Groups: groups, Only: s.OIDCOnly,
		}, n.users, n.limiter, n.log)
	}
	return service, err
}
