package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// LiveNodes returns the hosts on which a ResourceManager may have containers.
// The address is HOST:PORT, its URL, or the URL of its list of nodes.
func LiveNodes(ctx context.Context, address string) ([]string, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	list, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the ResourceManager's address is not HOST:PORT or a URL")
	}
	if !strings.HasSuffix(strings.TrimSuffix(list.Path, "/"), "/nodes") {
		list = list.JoinPath("ws/v1/cluster/nodes")
	}
	hosts, err := fetchNodes(ctx, list)
	if err != nil {
		return nil, fmt.Errorf("list the nodes at %s: %w; check the ResourceManager's web address, or name the hosts", list.Redacted(), err)
	}
	return hosts, nil
}

func fetchNodes(ctx context.Context, list *url.URL) (hosts []string, err error) {
	const patience, largest = 30 * time.Second, 256 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, list.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL again
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	var reply struct {
		Nodes struct {
			Node []struct{ NodeHostName, State string }
		}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, largest)).Decode(&reply); err != nil {
		return nil, err
	}
	for _, node := range reply.Nodes.Node {
		if node.NodeHostName != "" && !slices.Contains([]string{"LOST", "DECOMMISSIONED", "SHUTDOWN", "REBOOTED"}, node.State) {
			hosts = append(hosts, node.NodeHostName)
		}
	}
	if len(hosts) == 0 {
		return nil, errors.New("no node is running")
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}
