package ready

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

func TestAServerIsReadyWhenItAnswersWithoutAnError(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
		w.Header().Set("Location", "/500") // a client that followed it would fail
		w.WriteHeader(status)
	}))
	defer server.Close()
	for status, want := range map[string]bool{"200": true, "302": true, "404": false, "503": false} {
		lacking := Test{URL: server.URL + "/" + status}.Lacking(t.Context())
		if isReady := lacking == ""; isReady != want {
			t.Errorf("with status %s it lacks %q", status, lacking)
		}
	}
}

func TestAnAddressThatAnswersBeforehandIsTaken(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	address := server.Listener.Addr().String()
	port := address[strings.LastIndex(address, ":")+1:]
	for test, want := range map[Test]string{{Port: port}: "port " + port, {URL: server.URL}: address, {}: ""} {
		if got := test.Taken(t.Context()); got != want {
			t.Errorf("%+v: %q is taken, want %q", test, got, want)
		}
	}
}
