package backup_test

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/backend/dynamodb"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/logo/logotest"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/transfer/backup"
)

func emptyDynamoDB(t *testing.T) backup.Stores {
	store, err := dynamodb.Open(t.Context(), "dynamodb://links?region=us-east-1&create=true&endpoint="+testenv.DynamoDB(t))
	check(t, err)
	return storesOn(t, store)
}

func TestADomainComesBackWithItsBrandAndFiles(t *testing.T) {
	for name, open := range map[string]func(*testing.T) backup.Stores{"sqlite": empty, "dynamodb": emptyDynamoDB} {
		t.Run(name, func(t *testing.T) {
			ctx, from, to := t.Context(), empty(t), open(t)
			links, _ := serve(t, from)
			added, err := links.Admin.Add(ctx, auth.System, "go.example", domain.Patch{
				ExpiredURL: new("example.com/ended"), AppleAppSiteAssociation: new("{}"), AssetLinks: new("[]"),
				// No logo is larger once it is stored.
				Brand: domain.BrandPatch{Name: new("Acme"), Color: new("0b5fff"), Logo: new(logotest.Noise(256, 256))},
			})
			check(t, err)
			files, err := links.Domains.Files(ctx, added)
			check(t, err)
			_, err = restore(t, archiveOf(t, from), to)
			check(t, err)

			links, _ = serve(t, to)
			restored, err := links.Domains.FindFresh(ctx, "go.example")
			check(t, err)
			restoredFiles, err := links.Domains.Files(ctx, restored)
			check(t, err)
			if diff := cmp.Diff(added, restored) + cmp.Diff(files, restoredFiles, cmp.Comparer(bytes.Equal)); diff != "" || len(files.Logo) < 200_000 {
				t.Errorf("with a logo of %d bytes: %s", len(files.Logo), diff)
			}
		})
	}
}
