package machine

import (
	"context"
	"encoding/binary"
	"math"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// Gateway is the default IPv4 router. It is zero where there is none, and MAC
// is empty while the neighbour table lacks it.
type Gateway struct {
	IP  netip.Addr
	MAC string
}

// Hotspot reports whether the address is one that iPhones or Android phones hand out.
func (g Gateway) Hotspot() bool {
	return strings.HasPrefix(g.IP.String(), "172.20.10.") || strings.HasPrefix(g.IP.String(), "192.168.43.")
}

// Name is the network's name in a stamp, and empty when it cannot be told.
func (g Gateway) Name(labels map[string]string) string {
	switch {
	case g.Hotspot():
		return "hotspot (phone)"
	case g.MAC == "":
		return ""
	case labels[g.MAC] != "":
		return labels[g.MAC]
	}
	return "unknown (gw " + g.MAC + ")"
}

// ReadGateway reads the routing and neighbour tables.
func ReadGateway(ctx context.Context) Gateway {
	if runtime.GOOS == "darwin" { // -n: no name is looked up
		return bsdGateway(output(ctx, "/usr/sbin/netstat", "-rn", "-f", "inet"), output(ctx, "/usr/sbin/arp", "-an"))
	}
	routes, _ := os.ReadFile("/proc/net/route")
	neighbours, _ := os.ReadFile("/proc/net/arp")
	return procGateway(string(routes), string(neighbours))
}

// procGateway takes the cheapest default route that has a router. A VPN's has none.
func procGateway(routes, neighbours string) (g Gateway) {
	device, cheapest := "", int64(math.MaxInt64)
	for line := range strings.Lines(routes) {
		f := strings.Fields(line) // Iface Destination Gateway Flags RefCnt Use Metric Mask
		if len(f) < 8 || f[1] != "00000000" || f[7] != "00000000" {
			continue
		}
		address, err := strconv.ParseUint(f[2], 16, 32)
		if metric, _ := strconv.ParseInt(f[6], 10, 64); err == nil && address != 0 && metric < cheapest {
			g.IP, _ = netip.AddrFromSlice(binary.NativeEndian.AppendUint32(nil, uint32(address)))
			device, cheapest = f[0], metric
		}
	}
	for line := range strings.Lines(neighbours) {
		if f := strings.Fields(line); len(f) == 6 && f[0] == g.IP.String() && f[5] == device {
			g.MAC = parseMAC(f[3])
		}
	}
	return g
}

func bsdGateway(routes, neighbours string) (g Gateway) {
	for line := range strings.Lines(routes) {
		f := strings.Fields(line) // Destination Gateway Flags Netif
		if len(f) < 4 || f[0] != "default" || strings.HasPrefix(f[3], "utun") {
			continue
		}
		if ip, err := netip.ParseAddr(f[1]); err == nil {
			g.IP = ip
			break
		}
	}
	for line := range strings.Lines(neighbours) { // ? (10.0.0.1) at 0:1b:2c:3:4:5 on en0
		if f := strings.Fields(line); len(f) >= 4 && f[1] == "("+g.IP.String()+")" && g.MAC == "" {
			g.MAC = parseMAC(f[3])
		}
	}
	return g
}

// parseMAC gives one spelling for every way that an address is written, and nothing for a non-address.
func parseMAC(text string) string {
	parts := strings.Split(text, ":")
	for i, part := range parts {
		if len(part) == 1 { // macOS drops leading zeros
			parts[i] = "0" + part
		}
	}
	mac, err := net.ParseMAC(strings.Join(parts, ":"))
	if err != nil || mac.String() == "00:00:00:00:00:00" {
		return ""
	}
	return mac.String()
}
