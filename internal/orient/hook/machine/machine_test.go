package machine

import (
	"net/netip"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestSysfsBattery(t *testing.T) {
	const laptop = "BAT0/type=Battery BAT0/capacity=77 "
	for files, want := range map[string]Battery{
		"AC/type=Mains":                    {},
		laptop + "BAT0/status=Discharging": {77, Discharging},
		laptop + "BAT0/status=Unknown":     {77, Resting},
		laptop + "BAT0/present=0":          {},
		laptop + "BAT0/status=Charging m/type=Battery m/scope=Device m/capacity=5 m/status=Discharging": {77, Filling},
		"b/type=Battery b/charge_now=30 b/charge_full=40 b/status=Full":                                 {75, Full},
		laptop + "BAT0/energy_full=300 BAT0/status=Full " +
			"BAT1/type=Battery BAT1/capacity=1 BAT1/energy_full=100 BAT1/status=Discharging": {58, Discharging},
	} {
		supplies := fstest.MapFS{}
		for _, file := range strings.Fields(files) {
			name, text, _ := strings.Cut(file, "=")
			supplies[name] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		if got := sysfsBattery(supplies); got != want {
			t.Errorf("%s: %v, want %v", files, got, want)
		}
	}
}

const pmset = "Now drawing from 'Battery Power'\n -InternalBattery-0 (id=4653155)\t"

func TestPmsetBattery(t *testing.T) {
	for out, want := range map[string]Battery{
		"Now drawing from 'AC Power'\n":                            {},
		pmset + "77%; discharging; 4:10 remaining present: true\n": {77, Discharging},
		pmset + "100%; charged; 0:00 remaining present: true\n":    {100, Full},
		pmset + "80%; AC attached; not charging present: true\n":   {80, Resting},
		pmset + "9%; charging; (no estimate) present: true\n":      {9, Filling},
	} {
		if got := pmsetBattery(out); got != want {
			t.Errorf("%q: %v", out, got)
		}
	}
}

const (
	procRoutes = "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT\n" +
		"tun0\t00000000\t00000000\t0001\t0\t0\t50\t00000000\t0\t0\t0\n" +
		"tun1\t00000000\t0100080A\t0003\t0\t0\t0\t00000080\t0\t0\t0\n" +
		"wlan0\t00000000\t010A14AC\t0003\t0\t0\t600\t00000000\t0\t0\t0\n"
	procWired = "eth0\t00000000\t0101A8C0\t0003\t0\t0\t100\t00000000\t0\t0\t0\n"
	procARP   = "IP address       HW type     Flags       HW address            Mask     Device\n" +
		"192.168.1.1      0x1         0x2         00:1B:2C:03:04:05     *        eth0\n" +
		"192.168.1.1      0x1         0x2         aa:aa:aa:aa:aa:aa     *        eth1\n"
	bsdRoutes = "Routing tables\n\nInternet:\nDestination Gateway Flags Netif Expire\n" +
		"default link#22 UCSg utun4\ndefault 192.168.1.1 UGScIg en0\n"
	bsdARP = "? (192.168.1.10) at (incomplete) on en0 ifscope [ethernet]\n? (192.168.1.1) at 0:1b:2c:3:4:5 on en0 ifscope [ethernet]\n"
	mac    = "00:1b:2c:03:04:05"
)

var router = Gateway{netip.MustParseAddr("192.168.1.1"), mac}

func TestNetworkName(t *testing.T) {
	for i, c := range []struct {
		gateway Gateway
		label   string
		want    string
	}{
		{procGateway(procRoutes, procARP), "", "hotspot (phone)"},
		{procGateway(procRoutes+procWired, procARP), "", "unknown (gw " + mac + ")"},
		{procGateway(procRoutes+procWired, procARP), "home", "home"},
		{procGateway(procWired, "192.168.1.1 0x1 0x0 00:00:00:00:00:00 * eth0"), "home", ""},
		{procGateway("", procARP), "home", ""},
		{bsdGateway(bsdRoutes, bsdARP), "home", "home"},
		{Gateway{netip.MustParseAddr("192.168.43.7"), mac}, "home", "hotspot (phone)"},
		{Gateway{netip.MustParseAddr("172.20.100.1"), mac}, "home", "home"},
	} {
		if got := c.gateway.Name(map[string]string{mac: c.label}); got != c.want {
			t.Errorf("case %d: %q, want %q", i, got, c.want)
		}
	}
}

func TestLabels(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	if err := os.WriteFile(LabelsPath(), []byte("\ufeff# mine\r\n\r\n00-1B-2C-03-04-05\t\"old flat\"\r\nAA:aa:aa:aa:aa:aa work\r\noops"), 0o600); err != nil {
		t.Fatal(err)
	}
	if labels, err := Labels(); labels[mac] != "old flat" || err == nil || !strings.Contains(err.Error(), ":5: want a MAC") {
		t.Errorf("%v, %v", labels, err)
	}
	if err := SetLabel(router, "new flat"); err != nil {
		t.Fatal(err)
	}
	if table, _ := os.ReadFile(LabelsPath()); string(table) != "# mine\n\nAA:aa:aa:aa:aa:aa work\noops\n"+mac+" new flat\n" {
		t.Errorf("the table is %q", table)
	}
	for _, unnamable := range []Gateway{{}, {IP: router.IP}, {netip.MustParseAddr("172.20.10.1"), mac}} {
		if SetLabel(unnamable, "x") == nil {
			t.Errorf("%v was named", unnamable)
		}
	}
}

func FuzzTables(f *testing.F) {
	f.Add(procRoutes+procWired, procARP)
	f.Add(bsdRoutes, bsdARP)
	f.Add(pmset+"9%; charging;", mac+" 'x'")
	f.Fuzz(func(t *testing.T, a, b string) {
		row, _ := parseRow(b)
		for _, mac := range []string{procGateway(a, b).MAC, bsdGateway(a, b).MAC, row} {
			if strings.Trim(mac, "0123456789abcdef:") != "" {
				t.Errorf("MAC %q", mac)
			}
		}
		if battery := pmsetBattery(a); battery.Percent < 0 || battery.Percent > 100 {
			t.Error(battery)
		}
	})
}
