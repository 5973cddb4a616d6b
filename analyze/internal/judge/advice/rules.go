package advice

import "github.com/perfrig/perfrig/analyze/report"

// The sources of the rules.
const (
	perfTools = "conditions of analyze.py in aayasin/perf-tools"
	topDown   = "top-down analysis, with the thresholds of the CPU's metrics"
	ownChoice = "perfrig's own threshold"
)

// rules is the one table of advice. docs/reference/advice.md lists it for users.
func rules() []rule {
	mispredicts := []string{"bad_speculation", "branch_mispredicts", "many_branch_misses"}
	fetching := []string{"frontend_bound", "fetch_bandwidth"}
	return []rule{
		// Times, faults and switches.
		{code: "not_cpu_bound", find: offCPU(waiting, "The workload is often off the CPU.", cpusKeptBusy),
			try: "find what it waits for before tuning its code; the capture wall of perfrig profile tells"},
		{code: "major_faults", unasked: true,
			find: offCPU(pagingIn, "It waits for storage in page faults.", majorFaults), try: needsMemory},
		{code: "preempted", find: preempted, prominence: report.InHeading, try: needsCPUs},
		{code: "minor_faults", unasked: true, replaces: []string{"kernel_time"}, find: minorFaults, try: needsReuse},
		{code: "frequent_switches", find: frequentSwitches,
			try: "hand work over in larger batches, and hold contended locks for less time"},
		{code: "kernel_time", find: kernelTime,
			try: "move less data, in fewer system calls, and start fewer processes; strace -f -c counts the calls"},

		// Samples, by the names of well-known functions.
		family("allocation", "allocating and freeing memory",
			`(__libc_|__GI___libc_|_int_|je_|tc_|mi_|c)?(malloc|free|calloc|realloc)(_consolidate|_small)?|`+
				`unlink_chunk.*|systrim.*|operator (new|delete).*|`+
				`runtime\.(mallocgc.*|newobject|growslice|makeslice|nextFreeFast)|__r(ust|dl)_(re|de)?alloc`,
			"use buffers again, reserve capacity ahead, or allocate from an arena"),
		family("garbage_collection", "collecting garbage",
			`runtime\.(gc[A-Z].*|scan[oObsS].*|greyobject|`+
				`findObject|markroot.*|tryDeferToSpanScan|.*[sS]weep.*)|gc_collect_(main|region)|visit_(decref|`+
				`reachable)|<garbage collection>`,
			"allocate less, keep fewer pointers alive, or let the heap grow further between collections"),
		family("copying", "copying and clearing memory",
			`_*mem(cpy|move|set)(_.*)?|runtime\.(memmove|memclr.*|duff.*|typedmemmove)`,
			"pass references or move rather than copy, and clear only what is read"),
		family("locking", "taking and waiting for locks",
			`_*(GI_+)?pthread_(mutex|spin|rwlock)_.*|_*(GI_+)?lll_lock_.*|futex_.*|do_futex|`+
				`(native_)?queued_spin_lock_slowpath|`+
				`(internal/)?sync\.\(\*(RW)?Mutex\)\..*|runtime\.(futex|lock2|unlock2|procyield.*)|`+
				`gomp_.*barrier_wait.*`,
			"give each thread data of its own, or lock once for a batch"),
		family("formatting", "formatting and parsing text",
			`_*(v?f?s?n?printf|v?f?s?scanf|printf_fp|printf_buffer|hack_digit|strto[dfl]|mpn_|itoa_word).*|`+
				`fmt\..*|strconv\..*|core::fmt::.*|std::num_(put|get).*`,
			"format less often, or use plain conversions such as to_chars"),
		family("exceptions", "throwing exceptions",
			`_Unwind_.*|__gxx_personality_v0|__cxa_throw|uw_(update_context|frame_state_for).*|execute_cfa_program.*`,
			"return a value for the cases that are common"),
		family("dynamic_linking", "linking shared libraries",
			`_dl_(relocate|lookup|map_object|fixup).*|do_lookup_x|check_match`,
			"start fewer processes, or link statically"),

		// Counters, where there is no top-down.
		{code: "many_branch_misses", find: branchMisses,
			try: "sort or group the data that decides the branches, or compute both sides and select"},
		{code: "many_cache_misses", find: cacheMisses,
			try: "make the data smaller, and walk it in the order of its addresses"},

		// Top-down, level 1 and then level 2.
		node("frontend_bound", "The core waits for instructions.",
			"build with profile-guided and link-time optimization, and keep the hot code small"),
		node("bad_speculation", "The core throws away work after wrong guesses.",
			"make the hot branches predictable, or compute both sides and select"),
		node("backend_bound", "The core waits for data or for its execution units.",
			"check the cache misses first, then long chains of dependent instructions"),
		{code: "retiring", source: topDown, find: retiring,
			try: "use a better algorithm, or vectorize the hot loops"},
		node("smt_contention", "The core's other thread takes its slots.", "run one thread on each core"),
		node("fetch_latency", "The core stalls on instruction cache and TLB misses, or on redirects.",
			"lay the code out by profile (PGO, BOLT), and put it on huge pages", "frontend_bound"),
		node("fetch_bandwidth", "Instructions arrive too slowly.",
			"take fewer branches: unroll short loops, inline small functions, and align the hot loops",
			"frontend_bound"),
		node("branch_mispredicts", "Mispredicted branches waste the core's work.",
			"sort or group the data that decides the branches, or compute both sides and select", "bad_speculation"),
		node("machine_clears", "The core often empties its whole pipeline.",
			"look for threads that write to one cache line, and for code that modifies itself", "bad_speculation"),
		{code: "memory_bound", source: topDown, replaces: []string{"backend_bound", "slow_load"}, find: memoryBound,
			try: "make the data smaller, walk it in the order of its addresses, block loops to fit the " +
				"cache, or prefetch"},
		node("core_bound", "The core waits for its execution units.",
			"break chains of dependent instructions with several accumulators, and avoid divisions", "backend_bound"),
		node("light_operations", "The core is busy with simple instructions, so only fewer of them are faster.",
			"use a better algorithm, or vectorize the hot loops", "retiring"),
		node("heavy_operations", "Instructions of many uops take much of the core.",
			"look for denormal numbers, gathers and short rep-prefixed string instructions", "retiring"),
		{code: "useless_prefetches", source: perfTools, find: uselessPrefetches,
			try: "compare a run with the hardware prefetchers off: --host prefetchers=off"},

		// Branch records and load latency.
		{code: "devirtualize", source: perfTools, replaces: mispredicts, find: mispredicted(hasCommonTarget),
			try: "test for the common target and reach it directly, or group the objects by type; PGO does the first"},
		{code: "conditional_move", source: perfTools, replaces: mispredicts, find: mispredicted(skipsArithmetic),
			try: "it skips only arithmetic, so compute that always and select the result with a conditional move"},
		{code: "mispredicted_branch", source: perfTools, replaces: mispredicts, find: mispredicted(hasNoEasyFix),
			try: "sort or group the data that decides it, or replace it with arithmetic or a table"},
		{code: "big_code", source: perfTools, replaces: []string{"frontend_bound", "fetch_latency"}, find: bigCode,
			try: "lay the code out by profile (PGO, AutoFDO, BOLT), and put it on huge pages"},
		{code: "unroll_loop", source: perfTools, replaces: fetching, find: fetchLimitedLoops(worthUnrolling),
			try: "unroll it, as with #pragma GCC unroll 4"},
		{code: "align_loop", source: perfTools, replaces: fetching, find: fetchLimitedLoops(worthAligning),
			try: "align its head, as with -falign-loops=64"},
		{code: "inline_function", source: perfTools, replaces: fetching, find: straightCallees,
			try: "inline it: define it where its callers see it, or use link-time optimization"},
		{code: "loop_below_ideal", find: belowIdeal,
			try: "its instructions could run faster, so look for cache misses and mispredictions in it; " +
				"--pass loads finds the slow loads"},
		{code: "slow_load", find: slowLoad,
			try: "keep its data smaller or closer together, or prefetch it; if another core modifies it, " +
				"give each its own cache line"},
	}
}
