package render

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"yarnscope/internal/simulate/model"
	"yarnscope/schemas"
)

// Stacks writes a task's folded CPU stacks when it ends, as a profiler would that
// had sampled it throughout. Only recurring pipelines are profiled.
type Stacks struct {
	errorLatch
	dir  string
	from schemas.Millis
}

// NewStacks returns a tree under dir for the applications submitted at or after from.
func NewStacks(dir string, from schemas.Millis) *Stacks { return &Stacks{dir: dir, from: from} }

// Flush has nothing to do: a file is written whole.
func (*Stacks) Flush() {}

// A stackShare is how much of a usual task's time a stack takes.
type stackShare struct {
	stack string
	part  float64
}

const (
	samplesPerSecond = 19

	mapTask = "[main tid=1];org/apache/hadoop/mapred/YarnChild.main_[j];org/apache/hadoop/mapred/MapTask.run_[j];"
	mapper  = mapTask + "org/apache/hadoop/mapreduce/Mapper.run_[j];"
	reading = mapper + "org/apache/hadoop/mapreduce/lib/input/LineRecordReader.nextKeyValue_[j];org/apache/hadoop/util/LineReader.readLine_[j];"
	mapping = mapper + "example/etl/EventMapper.map_[j];"
	parsing = mapping + "example/etl/UserAgent.parse_[j];"
	writing = mapping + "org/apache/hadoop/mapred/MapTask$MapOutputBuffer.collect_[j];"
	spill   = mapTask + "org/apache/hadoop/mapred/MapTask$MapOutputBuffer.sortAndSpill_[j];"
	gc      = "[GC Thread#0 tid=2];GangWorker::loop;G1EvacuateRegionsBaseTask::work;G1ParScanThreadState::"
	compile = parsing + "java/lang/String.matches_[i];java/util/regex/Pattern.compile_[j];java/util/regex/Pattern.expr_[j];java/util/regex/Pattern."

	sparkTask = "[Executor task launch worker tid=1];java/lang/Thread.run_[j];org/apache/spark/executor/Executor$TaskRunner.run_[j];org/apache/spark/scheduler/ShuffleMapTask.runTask_[j];"
	generated = sparkTask + "org/apache/spark/sql/execution/BufferedRowIterator.hasNext_[j];GeneratedIterator.processNext_[j];"
)

var (
	mapReduceShares = []stackShare{
		{reading + "org/apache/hadoop/hdfs/DFSInputStream.read_[j];read;do_syscall_64_[k];tcp_recvmsg_[k]", 0.07},
		{reading + "org/apache/hadoop/io/compress/DecompressorStream.read_[j];inflate", 0.13},
		{mapping + "com/fasterxml/jackson/databind/ObjectReader.readValue_[j];com/fasterxml/jackson/core/json/UTF8StreamJsonParser.nextToken_[j]", 0.17},
		{mapping + "example/etl/Sessions.keyOf_[j];java/lang/StringBuilder.append_[i]", 0.05},
		{parsing + "java/util/regex/Matcher.matches_[j];java/util/regex/Pattern$Curly.match_[j]", 0.12},
		{writing + "org/apache/hadoop/io/Text.write_[j]", 0.07},
		{spill + "org/apache/hadoop/util/QuickSort.sort_[j];org/apache/hadoop/io/WritableComparator.compareBytes_[j]", 0.13},
		{spill + "org/apache/hadoop/mapred/IFile$Writer.append_[j];write;do_syscall_64_[k];ext4_file_write_iter_[k]", 0.07},
		{gc + "copy_to_survivor_space", 0.06},
		{"[C2 CompilerThread0 tid=3];CompileBroker::compiler_thread_loop;C2Compiler::compile_method;Compile::Optimize", 0.05},
	}
	cachedPatterns = []stackShare{{parsing + "example/etl/PatternCache.get_[j];java/util/concurrent/ConcurrentHashMap.get_[j]", 0.08}}
	// These take the cache's share, and all the time by which the planted run is slower.
	compiledPatterns = []stackShare{
		{compile + "sequence_[j];java/util/regex/Pattern.group0_[j]", 0.08 + (model.PlantedSlowdown-1)*0.45},
		{compile + "sequence_[j];java/util/regex/Pattern.clazz_[j]", (model.PlantedSlowdown - 1) * 0.35},
		{gc + "trim_queue", (model.PlantedSlowdown - 1) * 0.2},
	}
	sparkShares = []stackShare{
		{generated + "org/apache/spark/sql/execution/datasources/parquet/VectorizedColumnReader.readBatch_[j];snappy::RawUncompress", 0.24},
		{generated + "org/apache/spark/sql/execution/joins/UnsafeHashedRelation.get_[j];org/apache/spark/unsafe/map/BytesToBytesMap.safeLookup_[j]", 0.27},
		{generated + "example/features/Scorer.score_[j];java/lang/Math.exp_[i]", 0.19},
		{sparkTask + "org/apache/spark/shuffle/sort/UnsafeShuffleWriter.write_[j];net/jpountz/lz4/LZ4BlockOutputStream.write_[j];LZ4_compress_fast", 0.2},
		{gc + "copy_to_survivor_space", 0.1},
	}
)

// Observe implements model.Observer.
func (s *Stacks) Observe(e model.Event) {
	c, app := e.Container, e.App
	if e.Kind != model.ContainerExited || c.IsMaster || c.StartedAt == 0 || app.SubmittedAt < s.from || app.RunID == app.Text {
		return
	}
	shares, samples := slices.Concat(mapReduceShares, cachedPatterns), float64(c.ExitedAt-c.StartedAt)/1000*samplesPerSecond
	switch {
	case app.Type == "SPARK":
		shares = sparkShares
	case app.Plant == model.SlowContainers:
		shares, samples = slices.Concat(mapReduceShares, compiledPatterns), samples/model.PlantedSlowdown
	}
	random := rand.New(rand.NewPCG(uint64(c.StartedAt), uint64(c.PID)))
	file := spool{path: filepath.Join(s.dir, app.Text, c.Text+".folded")}
	file.add("# time : ", c.StartedAt.Time().UTC().Format(time.RFC3339), "\n")
	for _, share := range shares {
		mean := samples * share.part
		file.add(share.stack, " ", number(int64(max(1, mean+math.Sqrt(mean)*random.NormFloat64()))), "\n")
	}
	s.flushOver(&file, 0)
}
