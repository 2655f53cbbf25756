# docs/contributing.md says how to make a release.
version: 2
project_name: shorthop

builds:
  - &build
    id: linux-amd64
    main: ./cmd/shorthop
    targets: [linux_amd64_v1]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/shorthop/shorthop/internal/cli.releaseVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: others
    targets: [linux_arm64_v8.0, darwin_amd64_v1, darwin_arm64_v8.0, windows_amd64_v1]
    # Each platform takes minutes to compile.
    skip: '{{ isEnvSet "ONLY_LINUX_AMD64" }}'

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files: [LICENSE, README.md, docs]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: |-
      URL shortener
      Makes short links, redirects their visitors and counts them.
      It has a web app, an API and a command line.
    maintainer: The Shorthop authors
    license: MIT
    section: web
    dependencies: [ca-certificates, systemd | systemd-sysusers]
    mtime: "{{ .CommitDate }}"
    contents:
      - src: deploy/debian/shorthop.service
        dst: /lib/systemd/system/shorthop.service
        file_info: { mode: 0644 }
      - src: deploy/debian/shorthop.sysusers
        dst: /usr/lib/sysusers.d/shorthop.conf
        file_info: { mode: 0644 }
      - src: deploy/debian/shorthop.env
        dst: /etc/shorthop/shorthop.env
        type: config|noreplace
        file_info: { mode: 0600 } # It may come to hold passwords. systemd reads it as root.
      - src: LICENSE
        dst: /usr/share/doc/shorthop/copyright
        file_info: { mode: 0644 }
    scripts:
      postinstall: deploy/debian/postinst
      preremove: deploy/debian/prerm
      postremove: deploy/debian/postrm

checksum:
  name_template: checksums.txt

snapshot:
  # With the time, apt takes a later commit's package for an upgrade.
  version_template: "{{ incpatch .Version }}-snapshot.{{ .CommitTimestamp }}"

# The files in dist/ are the release. Nothing is uploaded.
release:
  disable: true
changelog:
  disable: true
