// Apache's Go library as server and client. peers.js describes the commands.
package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"exchange"

	"github.com/apache/thrift/lib/go/thrift"
)

type dialect struct {
	transport, protocol string
	multiplexed         bool
	link, place         string
}

func (d dialect) secure() bool { return d.link == "tls" || d.link == "mutual" }

func (d dialect) address() (string, string) {
	if d.link == "unix" {
		return "unix", d.place
	}
	return "tcp", "127.0.0.1:" + d.place
}

func (d dialect) tlsConfig() *tls.Config {
	folder, ours := os.Args[1], x509.NewCertPool()
	ours.AppendCertsFromPEM(must(os.ReadFile(folder + "/ours.pem")))
	key := must(tls.LoadX509KeyPair(folder+"/peer.pem", folder+"/peer.key"))
	config := &tls.Config{Certificates: []tls.Certificate{key}, RootCAs: ours, ClientCAs: ours, ServerName: "127.0.0.1"}
	if d.link == "mutual" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return config
}

func (d dialect) protocols() thrift.TProtocolFactory {
	strict := thrift.BoolPtr(d.protocol != "old-binary")
	config := &thrift.TConfiguration{TBinaryStrictRead: strict, TBinaryStrictWrite: strict}
	if d.protocol == "compact" {
		config.THeaderProtocolID = thrift.THeaderProtocolIDPtrMust(thrift.THeaderProtocolCompact)
	}
	switch {
	case strings.Contains(d.transport, "header"):
		return thrift.NewTHeaderProtocolFactoryConf(config)
	case d.protocol == "compact":
		return thrift.NewTCompactProtocolFactoryConf(config)
	case d.protocol == "json":
		return thrift.NewTJSONProtocolFactory()
	default:
		return thrift.NewTBinaryProtocolFactoryConf(config)
	}
}

func (d dialect) transports() thrift.TTransportFactory {
	var layers thrift.TTransportFactory = thrift.NewTBufferedTransportFactory(8192)
	if strings.HasPrefix(d.transport, "framed") {
		layers = thrift.NewTFramedTransportFactoryConf(thrift.NewTTransportFactory(), nil)
	}
	if strings.HasSuffix(d.transport, "framed+zlib") {
		return thrift.NewTZlibTransportFactoryWithFactory(6, layers)
	}
	return layers
}

// Apache's server on a listener of any kind.
type listening struct{ net.Listener }

func (l listening) Listen() error    { return nil }
func (l listening) Interrupt() error { return l.Close() }

func (l listening) Accept() (thrift.TTransport, error) {
	connection, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return thrift.NewTSocketFromConnConf(connection, nil), nil
}

func serve(d dialect) string {
	var processor thrift.TProcessor = exchange.NewExchangeProcessor(&handler{name: "first"})
	if d.multiplexed {
		services := thrift.NewTMultiplexedProcessor()
		services.RegisterProcessor("First", processor)
		services.RegisterProcessor("Second", exchange.NewExchangeProcessor(&handler{name: "second"}))
		processor = services
	}
	listener := must(net.Listen(d.address()))
	if d.secure() {
		listener = tls.NewListener(listener, d.tlsConfig())
	}
	if d.transport == "http" {
		routes := http.NewServeMux()
		routes.HandleFunc("/rpc", thrift.NewThriftHandlerFunc(processor, d.protocols(), d.protocols()))
		go http.Serve(listener, routes)
	} else {
		go thrift.NewTSimpleServer4(processor, listening{listener}, d.transports(), d.protocols()).Serve()
	}
	return strings.TrimPrefix(listener.Addr().String(), "127.0.0.1:")
}

func connect(d dialect) thrift.TTransport {
	network, address := d.address()
	if d.transport == "http" {
		url := map[bool]string{false: "http://", true: "https://"}[d.secure()] + address + "/rpc"
		client := &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{TLSClientConfig: d.tlsConfig()}}
		transport := must(thrift.NewTHttpClientWithOptions(url, thrift.THttpClientOptions{Client: client}))
		headers := map[string]string{"tk-timeout": "60000", "tk-key": "the key of the exchange", "tk-app": "shop", "tk-meta-tenant": "acme"}
		for name, value := range headers {
			transport.(*thrift.THttpClient).SetHeader(name, value)
		}
		return transport
	}
	connection := must(net.Dial(network, address))
	if d.secure() {
		connection = tls.Client(connection, d.tlsConfig())
	}
	socket := thrift.NewTSocketFromConnConf(connection, &thrift.TConfiguration{SocketTimeout: 20 * time.Second})
	return must(d.transports().GetTransport(socket))
}

func call(d dialect) string {
	transport := connect(d)
	defer transport.Close()
	protocol, name := d.protocols().GetProtocol(transport), "first"
	if d.transport == "header+zlib" {
		check(protocol.(*thrift.THeaderProtocol).AddTransform(thrift.TransformZlib) == nil, "transform")
	}
	if d.multiplexed {
		protocol, name = thrift.NewTMultiplexedProtocol(protocol, "Second"), "second"
	}
	return converse(exchange.NewNewer_Client(thrift.NewTStandardClient(protocol, protocol)), name)
}

func obey(words []string) {
	defer func() {
		if failure := recover(); failure != nil {
			fmt.Println(words[0], "failed", failure)
		}
	}()
	action := map[string]func(dialect) string{"serve": serve, "call": call}[words[1]]
	fmt.Println(words[0], "ok", action(dialect{words[2], words[3], words[4] == "true", words[5], words[6]}))
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		obey(strings.Fields(lines.Text()))
	}
}
