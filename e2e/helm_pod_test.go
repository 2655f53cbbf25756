package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

// podSpec is the part of a pod that decides how its program starts.
type podSpec struct {
	EnableServiceLinks            *bool
	TerminationGracePeriodSeconds int
	Containers                    []struct {
		Args  []string
		Env   []struct{ Name, Value string }
		Ports []struct {
			Name          string
			ContainerPort int
		}
		VolumeMounts                                []struct{ Name, MountPath string }
		StartupProbe, ReadinessProbe, LivenessProbe probe
	}
	Volumes []struct {
		Name      string
		Projected struct {
			Sources []struct {
				Secret struct {
					Name  string
					Items []struct{ Key, Path string }
				}
			}
		}
	}
}

type probe struct{ HTTPGet struct{ Path, Port string } }

var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// variables returns the container's, as Kubernetes expands them: $(NAME) is an earlier one, and $$ is $.
func (s podSpec) variables() map[string]string {
	variables := map[string]string{}
	for _, v := range s.Containers[0].Env {
		variables[v.Name] = variableReference.ReplaceAllStringFunc(v.Value, func(reference string) string {
			if reference == "$$" {
				return "$"
			} else if value, known := variables[reference[2:len(reference)-1]]; known {
				return value
			}
			return reference
		})
	}
	return variables
}

// pod is the binary, started as a kubelet would start a container, but with a loopback address
// for each port and a folder for each volume.
type pod struct {
	*node
	spec  podSpec
	ports map[string]netip.AddrPort // by name
	env   []string
}

// startPod returns once the startup probe passes. secrets holds the values of Secrets, by NAME/KEY.
func startPod(t *testing.T, spec podSpec, secrets map[string]string) pod {
	p, container, root := pod{spec: spec, ports: map[string]netip.AddrPort{}}, spec.Containers[0], t.TempDir()
	local := map[string]string{}
	for _, port := range container.Ports {
		addr, err := daemon.FreeAddr()
		must(t, err)
		p.ports[port.Name], local[fmt.Sprint(":", port.ContainerPort)] = addr, addr.String()
	}
	mounts := map[string]string{}
	for _, mount := range container.VolumeMounts {
		mounts[mount.Name], local[mount.MountPath] = mount.MountPath, root+mount.MountPath
		must(t, os.MkdirAll(root+mount.MountPath, 0o700))
	}
	for _, volume := range spec.Volumes {
		for _, source := range volume.Projected.Sources {
			for _, item := range source.Secret.Items {
				path := filepath.Join(mounts[volume.Name], item.Path)
				local[path] = root + path
				must(t, os.WriteFile(root+path, []byte(secrets[source.Secret.Name+"/"+item.Key]+"\n"), 0o600))
			}
		}
	}
	for name, value := range spec.variables() {
		if moved, found := local[value]; found {
			value = moved
		} else if strings.HasPrefix(value, ":") || strings.HasPrefix(value, "/") {
			t.Fatalf("%s is %s, which is neither a port nor a mount of the container", name, value)
		}
		p.env = append(p.env, name+"="+value)
	}
	process := testenv.Start(t, daemon.Spec{
		Program: binary.Path(t), Args: container.Args, Env: p.env,
		Ready: func(context.Context, *daemon.Process) error { return p.probe(container.StartupProbe) },
	})
	t.Cleanup(process.Kill) // Spares the shutdown delay.
	p.node = &node{t: t, addr: p.ports["http"], process: process}
	must(t, p.probe(container.ReadinessProbe))
	must(t, p.probe(container.LivenessProbe))
	return p
}

func (p pod) probe(check probe) error {
	got, err := visit("http://" + p.ports[check.HTTPGet.Port].String() + check.HTTPGet.Path)
	if err == nil && got.status != http.StatusOK {
		err = fmt.Errorf("%s answered %d", check.HTTPGet.Path, got.status)
	}
	return err
}
