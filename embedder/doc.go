// Package embedder trains node vectors, and writes them back as a property.
//
// A [Method] is a struct of settings, such as [DeepWalk] or [Node2Vec]. [Embed] runs one on a snapshot and publishes
// the result atomically, with a [Provenance] that says how it was made.
//
// The same database contents, settings, seed and instruction set give the same bytes on any number of threads.
//
// Most programs take only the methods and each [Option] from here, and call the rest through package cairn. [Placer],
// [Scorer], [Question], [Aim], [Reserve] and [WhyNoVector] are exported for that package and for eval. [Methods],
// [NewMethod] and [Settings] serve programs that take settings as text.
package embedder
