package api_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/shorthop/shorthop/internal/front/api/apitest"
)

func TestOnlyTheEnumsOfRequestsAndOfVersion1AreClosed(t *testing.T) {
	t.Parallel()
	var doc struct {
		Components struct {
			Schemas map[string]struct {
				Properties map[string]struct {
					Enum []any
					Open []any `json:"x-extensible-enum"`
				}
			}
		}
	}
	check(t, json.Unmarshal(apitest.Start(t).OpenAPI(), &doc))
	var closed []string
	for name, schema := range doc.Components.Schemas {
		for field, property := range schema.Properties {
			if property.Enum != nil {
				closed = append(closed, name+"."+field)
			}
		}
	}
	slices.Sort(closed)
	equal(t, closed, []string{
		"CreatedUser.role", "Identity.role", "ImportProgress.stage", "Link.blocked_by", "Link.redirect_status", "Link.status",
		"MemberRole.role", "NewInvitation.role", "NewUser.role", // requests
		"Stats.interval", "User.role",
	})
	equal(t, doc.Components.Schemas["Delivery"].Properties["status"].Open, []any{"pending", "delivered", "failed"})
}

func TestAnUnknownFieldIsRefusedAtAnyDepthOfAnyBody(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	for request, body := range map[string]string{
		"PUT /api/v1/teams/admin/members/admin": `{"role": "member", "typo": 1}`,
		"PUT /api/v1/users/admin/sso":           `{"subject": "a", "typo": 1}`,
		"POST /api/v1/import/visits":            `{"parts": [{"code": "a", "to": "1", "visits": [{"time": "2024-03-09T18:30:00Z", "typo": 1}]}]}`,
		"POST /api/v1/links":                    `{"url": "example.com", "utm": {"typo": "a"}}`,
	} {
		contains(t, send(t, s, s.AdminKey, request, body).body, `"unknown_field"`)
	}
}
