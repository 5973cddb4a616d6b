package wall

import (
	"strconv"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/stacks"
)

// stackOf takes frames as "MODULE FUNCTION FILE:LINE", outermost first. Only the module is needed.
func stackOf(frames ...string) (stack []*stacks.Interned) {
	for _, text := range frames {
		words := append(strings.Fields(text), "", "")
		frame := stacks.Frame{Module: &stacks.Module{Name: words[0]}, Function: words[1]}
		file, line, _ := strings.Cut(words[2], ":")
		frame.File = file
		frame.Line, _ = strconv.Atoi(line)
		if strings.HasSuffix(words[0], ".py") {
			frame.Kind, frame.Module.Standard = stacks.Interpreted, words[0] == "threading.py"
		}
		stack = append(stack, &stacks.Interned{Frame: frame})
	}
	return stack
}

func TestThePlaceIsTheInnermostFunctionOfTheProgram(t *testing.T) {
	for frames, want := range map[string]string{
		"": "",
		"a main;a retry /src/fetch.c:40;libc.so.6 usleep;[kernel.kallsyms] schedule": "retry (fetch.c:40)",
		"a main;a now;libc.so.6 clock_gettime;[vdso] __vdso_clock_gettime":           "now",
		"a main;a read@plt":                 "main",
		"a main;a log.cold;libc.so.6 write": "log.cold",

		// A name like one of the C library's is the program's own, unless the library is part of the program.
		"a main;a pthread_pool_drain;libc.so.6 usleep":                                 "pthread_pool_drain",
		"a main;a connect;libc.so.6 poll":                                              "connect",
		"a main;a retry;a usleep;a __nanosleep;a __futex_abstimed_wait.constprop.0":    "retry",
		"a MAIN__;a __solver_MOD_step":                                                 "__solver_MOD_step",
		"a load;a __interceptor_read;libc.so.6 read":                                   "load",
		"a order;a std::sort<int*>;a swap /opt/gcc/include/c++/15/bits/move.h:9":       "order",
		"a t::count;a <T_as_core::hash::Hash>::hash /rustc/1a/library/core/src/a.rs:2": "t::count",
		"a t::count;a <hashbrown::raw::RawTableInner>::find":                           "t::count",

		"a runtime.main;a main.pack;a compress/flate.(*compressor).deflate;a memeqbody": "main.pack",
		"a net/http.(*conn).serve;a shop/internal/db.Query;a database/sql.(*DB).Query":  "shop/internal/db.Query",
		"a main.main;a logger.Flush;a os.(*File).Sync":                                  "logger.Flush",
		"a runtime.mstart;a runtime.sysmon;a runtime.usleep":                            "[a]",

		"a main;libdb.so commit;libdb.so libdb.so+0x40;libc.so.6 fsync": "libdb.so+0x40 under commit",
		"a main;libdb.so commit;libdb.so":                               "[libdb.so] under commit",
		"a a+0x10;libc.so.6 read":                                       "a+0x10",

		"t.py join t.py:3;threading.py wait;libc.so.6 futex":    "join (t.py:3)",
		"threading.py run;threading.py wait;libc.so.6 futex":    "wait",
		"t.py submit;rt.so bind;rt.so copy_in;libc.so.6 memcpy": "submit, mostly in copy_in",
		"t.py main;rt.so each;t.py callback;libc.so.6 strlen":   "callback",
	} {
		stack := stackOf(strings.FieldsFunc(frames, func(r rune) bool { return r == ';' })...)
		if got := (placer{}).placeOf(stack).String(); strings.TrimPrefix(got, " in ") != want {
			t.Errorf("%s: got %q, want %q", frames, got, want)
		}
	}
}
