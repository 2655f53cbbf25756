package click

import (
	"slices"
	"strings"
)

// marks are pieces of a user agent, in lower case.
type marks []string

func (m marks) in(agent string) bool {
	return slices.ContainsFunc(m, func(mark string) bool { return strings.Contains(agent, mark) })
}

// names gives the first name whose marks are found. Browsers and systems claim to be
// those that came before them, so the particular goes before the general.
type names []struct {
	name  string
	marks marks
}

func (n names) of(agent string) string {
	for _, candidate := range n {
		if candidate.marks.in(agent) {
			return candidate.name
		}
	}
	return ""
}

var (
	systems = names{
		{"", marks{"windows phone", "tizen", "web0s", "kaios"}},
		{"iOS", marks{"iphone", "ipad", "ipod", "(iph"}},
		{"ChromeOS", marks{"cros ", "chromebook"}},
		{"Android", marks{"android", "; adr "}},
		{"Windows", marks{"windows", "win10"}},
		{"macOS", marks{"macintosh", "mac os x", "mac_powerpc", "darwin/"}},
		{"Linux", marks{"linux"}},
	}
	devices = names{
		{"TV", marks{
			"smarttv", "smart-tv", "hbbtv", "nettv", "googletv", "appletv", " tv", "bravia", "crkey", "roku",
			"web0s", "; aft", "playstation", "xbox", "nintendo",
		}},
		{"Desktop", marks{"windows nt", "chromebook"}},
		{"Tablet", marks{"ipad", "tablet", "kindle", "silk/"}},
		{"Mobile", marks{"mobi", "phone", "ipod", "(iph", "dalvik/", "opera mini"}},
		{"Tablet", marks{"android"}}, // Android browsers say "Mobile" on a phone only
		{"Desktop", marks{"windows", "win10", "macintosh", "darwin/", "x11", "linux"}},
	}
	browsers = names{
		{"Instagram", marks{"instagram"}},
		{"Facebook", marks{"fbav/", "fban/", "fb_iab"}},
		{"TikTok", marks{"musical_ly", "bytedancewebview"}},
		{"LinkedIn", marks{"linkedinapp"}},
		{"Snapchat", marks{"snapchat"}},
		{"WeChat", marks{"micromessenger"}},
		{"Google app", marks{" gsa/"}},
		{"Edge", marks{"edg/", "edge/", "edga/", "edgios/"}},
		{"Opera", marks{"opr/", "opt/", "opios/", "opera"}},
		{"Samsung Internet", marks{"samsungbrowser"}},
		{"Yandex", marks{"yabrowser"}},
		{"UC Browser", marks{"ucbrowser"}},
		{"Vivaldi", marks{"vivaldi"}},
		{"DuckDuckGo", marks{"duckduckgo", " ddg/"}},
		{"Firefox", marks{"firefox", "fxios/"}},
		{"Internet Explorer", marks{"msie", "trident/"}},
		{"Android WebView", marks{"; wv)"}},
		{"Chrome", marks{"chrome/", "crios/", "chromium/"}},
		{"Android Browser", marks{"android"}},
		{"Safari", marks{"safari", "iphone", "ipad"}},
	}
)

func classify(userAgent string) Agent {
	agent := strings.ToLower(userAgent)
	if isBot(agent) {
		return Agent{Bot: true}
	}
	return Agent{Device: devices.of(agent), Browser: browsers.of(agent), System: systems.of(agent)}
}
