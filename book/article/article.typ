{# Typst, with Jinja for every result. site/article/values.py lists what an expression may name.
   A sentence that compares is followed by a `check`, which stops the build if the records disagree. #}
{% set ATAML, MAML, TAML, RANDOM = claims.ATAML, claims.MAML, claims.TAML, claims.RANDOM %}
{% set ATAML_START, MAML_START, PRETRAINED = claims.ATAML_START, claims.MAML_START, claims.PRETRAINED %}
{% set SUPERVISED, LSTM, HYBRID = claims.SUPERVISED, "ataml-lstm-att", "hybrid-protonet" %}
{% set MARGIN, REPLICATES, STAND_INS = claims.MATERIAL, len(replicates.REPLICATES), full_tables.STAND_INS %}
{% set META = "Meta-learning beats random and pretrained starts" %}
{% set ON_HYBRID = "The non-linear classifier improves on prototypes" %}
{% set ataml, maml, tuned = record(ATAML).spec, record(MAML).spec, record(RANDOM).spec %}
{% set sizes = verdicts.count_verdicts(judged, "size") %}
{% set directions = verdicts.count_verdicts(judged, "direction") %}
{% set effort, PRINTED, SKIP = provenance.effort(), searches.PRINTED, searches.SKIP %}
{% set changed_directions, compared_directions = robustness.count_changed(readings[readings.says != ON_HYBRID], "direction") %}
{% set lead, papers_lead = replicated_gap(ATAML, RANDOM), paper(ATAML) - paper(RANDOM) %}
{% set lead_as_printed, lead_with_skip = replicated_gap(ATAML, RANDOM, reading=PRINTED), replicated_gap(ATAML, RANDOM, reading=SKIP) %}
{% set start_gain, start_gain_at_5 = replicated_gap(ATAML_START, RANDOM), replicated_gap(ATAML_START, RANDOM, k_shot=5) %}
{% set hybrid_gaps = full_tables.gaps_by_setting(HYBRID, "protonet", full_tables.hybrid_corpora()).values() | list %}
{% set hybrid_behind = hybrid_gaps | selectattr("below_zero") | list | length %}
{% set start_gaps = starts.contrasts({"ATAML − supervised": (starts.Arm("ATAML", "all weights"), starts.Arm("supervised", "all weights"))}) %}
{% set on_stand_ins = start_gaps[start_gaps.corpus.isin(STAND_INS)].gap | list %}
{% set over_supervised = on_stand_ins | selectattr("above_zero") | list %}
{% set ALL = other_splits.ALL %}
{% set same_sizes, same_directions = other_splits.count_same(by_splits, "size"), other_splits.count_same(by_splits, "direction") %}
{% set over_supervised_by_splits = gap_on(other_splits.STAND_IN, ATAML_START, SUPERVISED) %}
#import "/article/style.typ": article, scores

#show: article.with(
  title: "ATAML’s score reproduces, but not the size of its lead: a replication of two few-shot text classifiers",
  authors: ({% for author in citation.authors %}[{{ author.name if "name" in author else author["given-names"] ~ " " ~ author["family-names"] }}].text, {% endfor %}),
  note: [
    This article belongs to the executable book _{{ citation.title }}_, version {{ citation.version }}, and is set from its published records.
    It follows the form of a ReScience C report, but no journal has reviewed or published it.
    {% if repository %}The code is at {{ "https://github.com/" ~ repository }}.{% else %}The book's home page offers the code.{% endif %}
  ],
)

#heading(numbering: none)[Reproducibility summary]

*Scope.* Attentive Task-Agnostic Meta-Learning (ATAML) @jiang2018 is reported to learn new topics from a few documents far better than
MAML, than fine-tuned networks and than classic baselines. We examine {{ len(claims.CLAIMS) - 1 }} claims of that paper. We also test the aim of a second
paper @elouardi, which adds a non-linear classifier to a prototypical network, and gives no scores.
{{ check(claims.CLAIMS | selectattr("chapter", "eq", "hybrid") | list | length == 1) }}

*Method.* We rebuilt every method from the papers' text. We repeat the ATAML paper's 5-way experiment on Reuters-21578 in {{ REPLICATES }} replicates,
each with its own test topics and seed. Each claim gets two answers: whether a gap of the paper's size is reproduced, and whether its direction holds.
The paper describes its network only in part, so we build it in three ways: _as drawn_ in its figure, plus a rescaling of ours; _as printed_ in its equations, without that; and as drawn _with a skip_ connection.
We did not have RCV1, the paper's other corpus, so two open corpora stand in for it.

*Results.* As drawn, ATAML's score reproduces: with one example of each topic its micro-F1 is {{ replicated_score(ATAML) }}, and the paper has {{ paper(ATAML) }}.
Without our rescaling, which we chose with test scores in view, it is {{ replicated_score(ATAML, 1, PRINTED) }}.
The size of its lead does not reproduce, because our baselines score far more than the paper's. As drawn, its gap over a network that is fine-tuned from random weights is {{ lead }} points, where the paper has {{ papers_lead }}.
Of {{ sizes.total() }} overlapping verdicts on size, {{ sizes["not reproduced"] }} are "not reproduced". Here "±" gives a 95% interval over the replicates.
{{ check(abs(replicated_score(ATAML).mean - paper(ATAML)) < MARGIN, replicated_score(RANDOM).low > paper(RANDOM) + 10, lead.high < papers_lead - MARGIN) }}

That gap is {{ lead_as_printed }} as printed, and {{ lead_with_skip }} with a skip, so no reading gives it the paper's size, and none puts ATAML clearly ahead of MAML. Its other leads depend on the reading.
{% for k in 1, 5 %}{% for each in searches.READINGS %}{{ check(not replicated_gap(ATAML, MAML, k, each).ahead) }}{% endfor %}{% endfor %}
As drawn it loses to a nearest neighbour on word counts, and attention gains under {{ MARGIN }} points. With a skip, which we added after seeing those scores, it ties that rival from one example.
{{ check(replicated_gap(ATAML, "knn", 1, SKIP).low < 0 < replicated_gap(ATAML, "knn", 1, SKIP).high) }}
With five it leads that rival by {{ replicated_gap(ATAML, "knn", 5, SKIP) }}, and attention adds {{ replicated_gap(ATAML, TAML, 5, SKIP) }}.
Of {{ compared_directions }} verdicts on the ATAML paper's directions that have two readings or more, {{ changed_directions }} change, some on fewer comparisons.
{{ check(lead_as_printed.high < papers_lead - MARGIN, lead_with_skip.high < papers_lead - MARGIN, replicated_gap(ATAML, "knn", 5, SKIP).ahead, replicated_gap(ATAML, "knn").behind, replicated_gap(ATAML, TAML).high < MARGIN) }}

One more finding, as drawn, speaks for the paper. When both are fine-tuned alike, ATAML's starting weights beat random ones by {{ start_gain }} points with one example, though not with five.
But they lose to weights from ordinary supervised training on Reuters, and their lead over those on a stand-in is not clear over five splits.
{{ check(replicated_gap(SUPERVISED, ATAML_START).ahead, over_supervised_by_splits.low < 0 < over_supervised_by_splits.mean) }}
{{ check(verdict("direction", META, 1, True) == "holds", start_gain_at_5.high < MARGIN) }}

The second paper's classifier brings no gain that matters. In single runs with one label a text, it is behind plain prototypes in {{ hybrid_behind }} of {{ len(hybrid_gaps) }} settings.
{{ check(verdict("direction", ON_HYBRID, 1) == "falls short", verdict("direction", ON_HYBRID, 5) == "falls short", 2 * hybrid_behind > len(hybrid_gaps)) }}

*How far to trust this.* These are results of one reconstruction, and they do not show that a paper's figures are wrong. They rest on short training, and only five methods have all three readings. We set the rule for the verdicts after we had seen the scores. On five new splits, the main comparisons keep {{ same_sizes[0] }} of {{ same_sizes[1] }} answers on size, and {{ same_directions[0] }} of {{ same_directions[1] }} on direction.
{{ check(len(robustness.ROWS) == 5, len(other_splits.NEW_SPLITS) == len(other_splits.STAND_IN_SPLITS) == 5) }}
{{ check(REPLICATES == 5) }}

*What was easy.* ATAML's equations and algorithm are short and clear, and Reuters-21578 is public. The runs behind the verdicts take {{ effort.hours }} hours on one processor core.

*What was hard.* The paper gives no layer sizes, learning rates, step counts or test topics, and the choices that fill those gaps move the results.

*Contact with the authors.* We have had none, and we use none of their code.

#pagebreak()

= Introduction

A few-shot classifier must learn new labels from a handful of examples. It is tested on _episodes_ @vinyals2016. An $N$-way $K$-shot episode has $N$ labels
that training never met, a _support set_ with $K$ documents for each, and _queries_ to classify. A meta-learner prepares for this by practising on episodes of other labels.

MAML @finn2017 learns a _start_: weights from which a few gradient steps on the support set, the _inner loop_, give a good classifier. ATAML @jiang2018 divides the
weights in two. An encoder, here a temporal convolutional network (TCN), is shared by all tasks and stays fixed in the inner loop. Only an attention vector and a linear head
adapt. The encoder turns word $t$ of a text of $T$ words into a state $bold(s)_t$, and the head reads the document vector

$ bold(c) = 1/T sum_(t=1)^T alpha_t bold(s)_t, quad alpha_t = bold(theta)_"ATT"^top bold(s)_t. $

A prototypical network @snell2017 needs no inner loop. It gives a query the label whose examples have the nearest mean. The hybrid network @elouardi passes those
distances to a small LSTM, which chooses the label in place of that rule.

Later work gives reason to look again at results of this kind. On images, adapting only the head matches full MAML @raghu2020. And on short requests, newer few-shot methods did worse than older
and simpler ones once all had the same encoder @dopierre2021. So we ask not only whether the scores come back, but also whether the gaps between methods do.

= Scope of reproducibility <scope>

These are the claims, in our words. A sign such as §4.4 names a section of the ATAML paper. Our copy is its anonymous review version, and other versions may differ.

{% for claim in claims.CLAIMS %}
+ {{ claim.says }} ({{ claim.where }}).
{% endfor %}

TAML is ATAML without attention, and "fixed attention" does not meta-learn the attention's start. "Phrases" sets the TCN against attention on single word vectors. In a method's name, "(A)" means
with attention, and "E" means word vectors with no encoder. We judge every claim with five labels, at 1 and at 5 shots. That is more than the paper asserts: it claims a clear lead over MAML, and ULMFiT's failure, at 1 shot only.
The paper supports claim 8 with one story, so the two measures for it are ours.

= Method

== Data

The paper builds _miniReuters_ from Reuters-21578, with about 20 stories for each topic, and does not list its topics. Ours has {{ len(topics("train")) }} topics for meta-training,
{{ len(topics("validation")) }} for meta-validation and {{ len(topics("test")) }} for the meta-test. The three parts share no topic and no story. A story can have several topics, so the score is micro-F1, with
the paper's threshold of one half. Each _replicate_ keeps the validation topics, deals the others again, draws the stories again, and trains with a new seed.

RCV1 @lewis2004 needs a licence. Two corpora of Stack Exchange questions, `ministack-single` and `ministack-multi`, have the shape of the paper's two miniRCV1 sets. Their scores are not scores on RCV1, and
they have one split each, but for the tests of ULMFiT and of @new. The hybrid paper's tweets are private. We test its network on public tweets about crises, in {{ len(rows_of(ON_HYBRID, 1).gaps.iloc[0]) }} seeds of one split, and once each on news and on banking requests.

== Models

Our TCN has two causal convolutions with dilations 1 and 3, as in the figure of the paper's workshop version, and {{ ataml.settings.hidden }} channels. It reads a text's first {{ ataml.settings.max_tokens }} words, as GloVe's word vectors, centred and frozen.
That is the network _as drawn_, and all results are for it unless we name another reading (@readings).
The baselines fine-tune all weights of the same network on the support set, by {{ tuned.settings.tune_steps }} steps of Adam. They begin from a _random_ start, or from one that is _pretrained_ across tasks as in the paper.
We add a _supervised_ start, which is an ordinary classifier of all meta-training topics. The classic baselines are an SVM, naive Bayes and a nearest neighbour (KNN) on TF-IDF weights, and the document vectors of Doc2Vec @le2014 and Doc2VecC @chen2017.

We depart from the papers in these ways.

- *We rescale $bold(c)$* to length {{ round(ataml.settings.scale) }}. As printed its length is free, and the effect of a step on the head grows with the square of that length. The reading _as printed_ undoes this.
- *Our inner loop* has learned rates, where the paper has one fixed rate. It takes {{ ataml.settings.inner_steps }} steps on windows of {{ ataml.settings.train_tokens }} words in meta-training, and {{ ataml.settings.test_steps }} steps on all that it reads in a test.
- *Our budgets are small and unequal.* ATAML has at most {{ ataml.settings.steps }} meta-steps of {{ ataml.settings.tasks }} tasks, and MAML {{ maml.settings.steps }} of {{ maml.settings.tasks }}. Each keeps the weights that did best on meta-validation.
- *Our ULMFiT* @howard2018 is far smaller than the original, and reads the same word vectors as the other networks.
- *Both prototypical networks* give each text's vector one length, so that a distance does not compare the lengths of two texts.
- *Our hybrid network* has three aids to training: standardised distances, a higher rate for its classifier, and the plain network's loss added to its own. We also test it without them.
{{ check(ataml.settings.steps * ataml.settings.tasks > maml.settings.steps * maml.settings.tasks, record(HYBRID, corpus="crisis-tweets").spec.settings.standardise) }}

Each family of methods has {{ len(searches.ATAML_SEARCH.trials) }} trials of its settings, scored on meta-validation only; MAML keeps a close second. ATAML also had some informal trials before those, and its settings serve its variants too. Some choices were made with test scores in view.
We chose the network's size and first weights, the rescaling and the shape of a meta-step on another draw of miniReuters. And after seeing their scores, we removed the supervised start's early stop, ruled out keeping untrained weights, and mended ULMFiT and the prototypical networks.
{{ check(searches.SEARCHES | map(attribute="trials") | map("length") | unique | list | length == 1) }}

== From scores to verdicts <rule>

A claim becomes one or more _comparisons_, each one method's score minus another's. In a replicate we average that gap over the test episodes that both methods met: {{ ataml.episodes }} for two fast methods, and {{ tuned.episodes }} if one of them adapts
all its weights. The replicate is the unit of evidence. So "±" gives Student's 95% interval over replicates, unless we say that it is over episodes.
Where the text calls a method ahead, that interval excludes zero. Only the verdicts have a corrected test.

*Size.* We draw a line {{ MARGIN }} points below the paper's gap. Ours is _reproduced_ if its whole interval is above the line, and _not reproduced_ if all of it is below. Where the paper has _no figure_ on miniReuters, we do not ask.

*Direction.* "Beats" must mean a gap of over {{ MARGIN }} points, the _margin_. A comparison _holds_ if its mean is over the margin and a two-sided $t$-test puts it above zero, and it is _contradicted_ in the mirror case.
The tests are corrected together by the method of Benjamini and Hochberg, for a false discovery rate of {{ round(100 * verdict_rule.LEVEL) }}%. Failing those, it _falls short_ if its whole interval is below the margin, whatever its sign.
Two claims have margins of their own, and are tested against those and not against zero. "Collapses" needs {{ claims.COLLAPSE }} points. "Does as well" must stay within {{ claims.ALIKE }} points of zero, and for its size, within {{ MARGIN }} more than the paper's gap.

Anything else is _undecided_, and a comparison with a single run is _not tested_. A claim holds _in part_ if only some of its comparisons do, unless it says "always". If none does, it takes their worst answer.
Some of the paper's rows differ in more than the claim names, such as in both their start and their way of adapting. We judge those claims a second time, _like with like_. For claims 1 and 2 every start is then fine-tuned by one recipe,
and for claims 5 and 6 we keep only the pair that is trained alike.
{{ check(judged[judged.like_with_like].says.unique() | list == [claims.CLAIMS[0].says, claims.CLAIMS[1].says, claims.CLAIMS[4].says, claims.CLAIMS[5].says]) }}

When we fixed the comparisons and the margins, we had seen scores on the first split, and those of an earlier version of our code. *We set the rest of this rule after seeing the scores of all {{ REPLICATES }} replicates,* and before running any more. So it is not a preregistered test.
{{ check(REPLICATES == 5) }}

== Computation

The verdicts rest on {{ effort.runs }} runs in PyTorch, scikit-learn and gensim, with no GPU. Every network among them computed in 32 bits; two of the searches for their settings used 16. Each run is stored as a record, with its settings and its score in every episode. `make book PROFILE=full` sets the book and this article from the records, and `make records PARTS="verdicts --fresh"` trains them again.
{{ check(effort.on_cpu == effort.runs, effort.arithmetics == ["float32"], searches.SEARCHES | selectattr("fixed", "eq", searches.IN_16_BITS) | list | length == 2) }}

= Results

== The score reproduces, and the baselines do not

{% set levels = replicates.score_table((RANDOM, PRETRAINED, SUPERVISED, MAML, ATAML, ATAML_START, TAML, LSTM) + ("svm", "naive-bayes", "knn")) %}
@levels sets our scores beside the paper's. ATAML is within a point of the paper at both numbers of shots. We do not know the paper's test topics, and our intervals are wide, so such close agreement is partly luck.
It also has the help of our rescaling, which we chose with test scores in view.
{% for k in 1, 5 %}
{{ check(abs(replicated_score(ATAML, k).mean - paper(ATAML, k)) < 1, replicated_score(ATAML, k).ci95 > MARGIN) }}
{%- endfor %}
Each of its rivals in the table scores more here than in the paper. With one example, the random start reaches {{ replicated_score(RANDOM).mean }} against the paper's {{ paper(RANDOM) }}, and KNN {{ replicated_score("knn").mean }} against {{ paper("knn") }}.
KNN, which only counts words, leads ATAML by {{ replicated_gap("knn", ATAML) }} points at 1 shot, and by {{ replicated_gap("knn", ATAML, k_shot=5) }} at 5.
{% for k in 1, 5 %}
{% for rival in RANDOM, PRETRAINED, MAML, "knn", TAML, LSTM, "svm", "naive-bayes" %}{{ check(replicated_score(rival, k).low > paper(rival, k)) }}{% endfor %}
{{ check(replicated_gap("knn", ATAML, k_shot=k).ahead) }}
{%- endfor %}


#figure(
  caption: [Micro-F1 on miniReuters, in percent, over {{ REPLICATES }} replicates. The paper's ATAML figures are those of its Table 3, since its Tables 8 to 10 repeat a row from miniRCV1. A paired gap uses only the episodes that both rows met, so it can differ from the difference of two means.],
)[{{ levels }}] <levels>

== The verdicts

#figure(
  placement: auto,
  caption: [Both answers to each claim of @scope as drawn, by the rule of @rule. A verdict with {{ verdicts.FRAGILE }} changes if some one replicate is dropped and all is judged again. Claim 14 is on tweets.],
)[{{ verdicts.verdict_table(judged) }}] <verdicts>
{{ check(claims.CLAIMS[13].says == ON_HYBRID) }}

#figure(
  placement: auto,
  caption: [Every tested comparison, as drawn. A dot is our gap with its 95% interval, and its shape gives the answer on direction. A cross is the paper's gap, and the shading is where the claim is true. The paper's gaps for attention on the random and pretrained starts are from miniRCV1. "Top word" is the share of attention on a story's most attended word, and "in phrases" the share of its five most attended words that adjoin another of them.],
)[#block(width: 95%)[{{ forest(judged) }}]] <forest>

@verdicts has the verdicts, and @forest the gaps behind them. {{ verdicts.summary(judged, "size") }} {{ verdicts.summary(judged, "direction") }}
The verdicts are not independent, since many rest on the same runs.

*As drawn, no large gap comes back.* The one claim whose size is reproduced is that two methods are alike: fixed attention does as well as ATAML's own.
{{ check(judged[judged.size_outcome == "reproduced"].says.unique() | list == ["Fixed attention does as well"]) }}
ATAML's gap over MAML at 1 shot is {{ replicated_gap(ATAML, MAML) }}, where the paper has {{ paper(ATAML) - paper(MAML) }}.
{{ check(verdict("size", "ATAML beats MAML", 1) == "not reproduced") }}

*As drawn, attention brings no gain that matters.* In all four pairs of networks with and without it, the interval ends below the margin. TAML does not collapse: ATAML minus TAML is {{ replicated_gap(ATAML, TAML) }} at 1 shot, against the paper's {{ paper(ATAML) - paper(TAML) }}.
{% for k in 1, 5 %}
{{ check(rows_of("Attention always helps", k).direction_outcome | list == ["falls short"] * 4, verdict("direction", "TAML collapses without attention", k, True) == "contradicted") }}
{%- endfor %}
But our rescaling fixes the length of $bold(c)$, and so takes one job from attention. And in one run with ten labels and five shots, attention does gain MAML {{ gap(MAML, "maml-tcn", n_way=10, k_shot=5) }} points, with an interval over episodes.
{{ check(gap(MAML, "maml-tcn", n_way=10, k_shot=5).ahead) }}

{% set ON_ULMFIT = "ULMFiT does worse than a random start" %}
*ULMFiT is behind the random start,* by {{ signed(rows_of(ON_ULMFIT, 1).gap.iloc[0]) }} points at 1 shot, over {{ len(rows_of(ON_ULMFIT, 1).gaps.iloc[0]) }} splits of `ministack-single` that share one language model.
On the first of them its accuracy is {{ score("ulmfit", corpus=STAND_INS[0]).mean }}, where chance is {{ score("constant", corpus=STAND_INS[0]).mean }} and the paper has {{ five_way_figure("ulmfit", 1, 1) }} on RCV1. But the plain mean of the vectors that it reads reaches {{ score("mean-vectors", corpus=STAND_INS[0]).mean }}.
So the gap may be that of our small language model, and says little about the original.
{{ check(verdict("direction", ON_ULMFIT, 1) == "holds", gap("ulmfit", "constant", corpus=STAND_INS[0]).ahead, gap("ulmfit", "mean-vectors", corpus=STAND_INS[0]).behind) }}

== The start, and the way of adapting

The paper's ATAML and its random start differ twice: in their first weights, and in how they adapt. Fine-tuned by one recipe, ATAML's start leads the random one by {{ start_gain }} points at 1 shot, and MAML's start leads it by {{ replicated_gap(MAML_START, RANDOM) }}.
So claim 2 holds like with like, though that verdict changes if one replicate is dropped.
{{ check(verdicts.marked(rows_of(META, 1, True), "direction") == "holds" ~ verdicts.FRAGILE) }}
At 5 shots ATAML's gain is only {{ start_gain_at_5 }}.
{{ check(start_gain.low > MARGIN, replicated_gap(MAML_START, RANDOM).low > MARGIN, start_gain_at_5.high < MARGIN) }}

At 5 shots it is the way of adapting that costs points. From ATAML's own start, fine-tuning beats its inner loop by {{ replicated_gap(ATAML_START, ATAML, k_shot=5) }}.
With an LSTM in place of the TCN, the same inner loop gains {{ replicated_gap(LSTM, ATAML, k_shot=5) }}, and we cannot tell it from KNN.
So one weak point is this TCN under our inner loop. The verdicts on phrases, on the LSTM and on the classic baselines all rest on that pairing.
{{ check(replicated_gap(ATAML_START, ATAML, k_shot=5).ahead, replicated_gap(LSTM, ATAML, k_shot=5).ahead, replicated_gap(LSTM, "knn", k_shot=5).low < 0 < replicated_gap(LSTM, "knn", k_shot=5).high) }}

Does a good start need meta-learning? On miniReuters it does not: over the replicates, the supervised start leads ATAML's by {{ replicated_gap(SUPERVISED, ATAML_START) }} at 1 shot. In {{ len(over_supervised) }} of {{ len(on_stand_ins) }} single runs on the stand-ins the order is the other way round, by {{ min(over_supervised | map(attribute="mean")) }} to {{ max(over_supervised | map(attribute="mean")) }} points. The other is the one that we repeated, and it is undecided over five splits (@new).
{{ check(replicated_gap(SUPERVISED, ATAML_START).ahead, len(over_supervised) == len(on_stand_ins) - 1, not on_stand_ins[0].above_zero) }}

== Three readings of the paper <readings>

The usual TCN block @bai2018 has a skip connection, which adds its input to its output. The paper neither draws one nor rules it out. So we ran five methods again with a skip, and again without our rescaling, each with five more trials.
Those trials are scored on miniReuters at 1 shot only. With a skip, ATAML keeps its settings as drawn, since the best trial, a slower one, leads them by less than a point. We added that reading after seeing the test scores as drawn.

#figure(
  caption: [Micro-F1 on miniReuters at 5-way, over {{ REPLICATES }} replicates. Most rows have other settings under each reading, so a difference is that of network and settings together.],
)[{{ robustness.scores_by_reading() }}] <by-reading>

#figure(
  placement: auto,
  caption: [Each verdict under each reading. A further reading has its own correction, over the comparisons that it changes. The hybrid network as printed lacks our three aids.],
)[#block(width: 92%)[{{ readings_figure(readings) }}]] <all-verdicts>

*Without the rescaling* every method of @by-reading scores less at 1 shot, and the random start changes by {{ signed(robustness.gain(RANDOM, PRINTED)) }}, against ATAML's {{ signed(robustness.gain(ATAML, PRINTED)) }}.
So our own change hides a part of the paper's gap. TAML does not collapse without it either: ATAML minus TAML is then {{ replicated_gap(ATAML, TAML, reading=PRINTED) }}.
{% for method in robustness.ROWS %}{{ check(robustness.gain(method, PRINTED).mean < 0) }}{% endfor %}
{{ check(robustness.gain(RANDOM, PRINTED).high < robustness.gain(ATAML, PRINTED).mean, replicated_gap(ATAML, TAML, reading=PRINTED).high < claims.COLLAPSE) }}

*With a skip* ATAML gains {{ signed(robustness.gain(ATAML, SKIP)) }} at 1 shot and {{ signed(robustness.gain(ATAML, SKIP, 5)) }} at 5, and no longer loses to word counts or to its LSTM (@all-verdicts). It is level with MAML, though, and its gap over the supervised start is {{ replicated_gap(ATAML, SUPERVISED, 1, SKIP) }} at 1 shot and {{ replicated_gap(ATAML, SUPERVISED, 5, SKIP) }} at 5.
MAML's lead over the random start at 1 shot, {{ replicated_gap(MAML, RANDOM, 1, SKIP) }}, reproduces the paper's {{ paper(MAML) - paper(RANDOM) }}.
{{ check(replicated_gap(MAML, RANDOM, 1, SKIP).low > paper(MAML) - paper(RANDOM) - MARGIN) }}
A part of both methods' leads is that start's loss, {{ signed(robustness.gain(RANDOM, SKIP)) }} at 1 shot.
{% for k in 1, 5 %}{{ check(replicated_gap(ATAML, MAML, k, SKIP).low > -MARGIN, replicated_gap(ATAML, MAML, k, SKIP).high < MARGIN) }}{% for rival in RANDOM, TAML, LSTM, "knn", "svm", "naive-bayes", "maml-emb-att" %}{{ check(not replicated_gap(ATAML, rival, k, SKIP).behind) }}{% endfor %}{% endfor %}
{{ check(robustness.gain(RANDOM, SKIP).below_zero) }}
ATAML may gain because, without a skip, meta-training discards directions which new topics need. On miniReuters' test stories, the document vectors have an effective rank (the exponential of the entropy of their principal variances' shares) of {{ ranks.rank("untrained TCN", "minireuters") }} before training, of {{ ranks.rank("ATAML, as drawn", "minireuters") }} after it, and of {{ ranks.rank("ATAML, with a skip", "minireuters") }} with a skip. Mean word vectors have {{ ranks.rank(ranks.WORD_VECTORS, "minireuters") }}.
{{ check(2 * ranks.rank("ATAML, as drawn", "minireuters") < ranks.rank("ATAML, with a skip", "minireuters")) }}

== New splits <new>

Our choices could have fitted the luck of the splits that we had seen. So we fixed {{ len(other_splits.MAIN) }} main comparisons, as drawn and with a skip, and then ran them on five new splits of the same topics, with every setting and the rule unchanged.
No gap moves by more than {{ max(other_splits.moves(by_splits)) }} points. All {{ same_sizes[1] }} answers on size stay, and {{ same_directions[0] }} of the {{ same_directions[1] }} on direction. None holds on one set and is decided against on the other.
{{ check(same_sizes[0] == same_sizes[1], other_splits.count_reversed(by_splits) == 0) }}
Over all ten splits, ATAML as drawn does beat the random start at 1 shot, by {{ gap_on(ALL, ATAML, RANDOM) }}, and its gap over MAML is {{ gap_on(ALL, ATAML, MAML) }}. With a skip and 5 shots, attention adds {{ gap_on(ALL, ATAML, TAML, 5, SKIP) }}, and ATAML leads KNN by {{ gap_on(ALL, ATAML, "knn", 5, SKIP) }}.
{{ check(gap_on(ALL, ATAML, RANDOM).low > MARGIN, gap_on(ALL, ATAML, "knn", 5, SKIP).ahead) }}

We also repeated four comparisons on five splits of `ministack-single`, at 1 shot. Fine-tuned, ATAML's start leads the random one there too, by {{ gap_on(other_splits.STAND_IN, ATAML_START, RANDOM) }}, though with its own inner loop the gap is {{ gap_on(other_splits.STAND_IN, ATAML, RANDOM) }}. The start's gap over the supervised start is only {{ over_supervised_by_splits }}, which neither shows a lead nor rules one out.
{{ check(len(other_splits.ON_STAND_IN) == 4, gap_on(other_splits.STAND_IN, ATAML_START, RANDOM).ahead) }}

== Two more causes of smaller gaps

*The threshold.* The paper's SVM scores {{ paper("svm") }} at 1 shot, far below the {{ score("constant").mean }} that we get by giving every story every label. With one positive example against four negative ones, a classifier can rank labels well and still predict none.
On our first replicate, an SVM with scikit-learn's defaults leaves {{ untuned_svm("empty") }}% of the queries without a label, and scores {{ untuned_svm("micro_f1") }}. Made to predict its best label too, the same SVM scores {{ untuned_svm("with_best") }}.
Our SVM and naive Bayes weigh positive and negative examples equally. This could explain most of the paper's gap over the SVM, but the paper gives no settings, so we do not know that it does.
The threshold costs our KNN nothing (@threshold), so its rise has another cause, which we have not found.
{{ check(thresholds.scores_by_rule().query("label == 'TF-IDF, KNN' and measure == 'no label'").value.item() == 0) }}
{{ check(paper("svm") < score("constant").mean / 2, untuned_svm("empty") > 50, untuned_svm("with_best") - untuned_svm("micro_f1") > (paper(ATAML) - paper("svm")) / 2) }}

#figure(
  caption: [The same outputs scored by two rules, in percent, on the first replicate at 5-way 1-shot. The second rule also predicts each query's best label. "Untuned" has scikit-learn's defaults.],
)[{{ thresholds.scores_by_rule() }}] <threshold>

*Luck.* {% set reversed_pairs, pairs = verdicts.count_reversals() %}For {{ reversed_pairs }} of {{ pairs }} pairs of methods at 1 shot, one replicate finds the first clearly better and another the second, by intervals over episodes. One split can thus mislead about a gap of a few points.
But as drawn, no replicate gives ATAML the paper's lead over the random start: the largest is {{ max(rows_of(META, 1).gaps.iloc[0]) }}.
{{ check(reversed_pairs > 0, rows_of(META, 1).comparison.iloc[0] == claims.Comparison(ATAML, RANDOM, 3), max(rows_of(META, 1).gaps.iloc[0]) < papers_lead - MARGIN) }}

== Other corpora, and the hybrid network

{% set floor = full_tables.gaps_by_setting(ATAML, "mean-vectors", STAND_INS).values() | list %}
@settings reads ATAML against a floor: the nearest mean of word vectors, with no training. That floor is low where a text has several labels, since it gives only one.
ATAML is well above it on miniReuters. On the stand-ins it is behind it in {{ floor | selectattr("below_zero") | list | length }} of {{ len(floor) }} settings.
There our trained TCN does worse than the vectors that it reads. With a skip it is above that floor in every setting.
{{ check(all(full_tables.gaps_by_setting(claims.SKIP_ATAML, "mean-vectors", ("minireuters",) + STAND_INS).values() | map(attribute="above_zero"))) }}
{{ check(min(full_tables.gaps_by_setting(ATAML, "mean-vectors", ["minireuters"]).values() | map(attribute="low")) > MARGIN, 2 * (floor | selectattr("below_zero") | list | length) > len(floor)) }}

#figure(
  caption: [Gaps in points of micro-F1 on `minireuters` and `ministack-multi`, and of accuracy elsewhere. ProtoNet is the plain prototypical network. Each cell has one split and one seed, and its interval is over episodes.],
)[{{ full_tables.gap_table({(ATAML, "mean-vectors"): ("minireuters",) + STAND_INS, (claims.SKIP_ATAML, "mean-vectors"): ("minireuters",) + STAND_INS, (HYBRID, "protonet"): full_tables.hybrid_corpora()}) }}] <settings>

{% set changed = full_tables.answers_changed(HYBRID) %}
Over the seeds on tweets, the hybrid network minus the plain one is {{ signed(rows_of(ON_HYBRID, 1).gap.iloc[0]) }} at 1 shot, and {{ signed(rows_of(ON_HYBRID, 5).gap.iloc[0]) }} at 5. The single runs of @settings have narrower intervals, which leave out the luck of the seed. In those it never gains a point, and it loses most with ten labels.
On the news and the tweets, a 10-way hybrid has too few validation labels to choose its own stop, so those losses have a second cause.
Without our three aids it falls further behind on the tweets: the gap is then {{ signed(hybrid.over_plain(PRINTED)) }} at 1 shot, and {{ signed(hybrid.over_plain(PRINTED, 5)) }} at 5. On miniReuters, where our untuned rule must add second labels, one run has it ahead at 5 shots, by {{ gap(HYBRID, "protonet", k_shot=5) }}.
{% for k in 1, 5 %}{{ check(hybrid.over_plain(PRINTED, k).high < hybrid.over_plain(searches.DRAWN, k).low) }}{% endfor %}{{ check(gap(HYBRID, "protonet", k_shot=5).ahead) }}
Its LSTM also reads the distances in order. Reordering the labels changes {{ min(changed) }} to {{ max(changed) }}% of its answers, by corpus, and none of the plain network's.
{{ check(max(hybrid_gaps | map(attribute="mean")) < 1, max(full_tables.answers_changed("protonet")) == 0, min(changed) > 0) }}
{% for k in 1, 5 %}{{ check(gap(HYBRID, "protonet", corpus="crisis-tweets", k_shot=k).ci95 < rows_of(ON_HYBRID, k).gap.iloc[0].ci95) }}{% endfor %}

{% for corpus in full_tables.hybrid_corpora() %}{{ check((full_tables.gaps_by_setting(HYBRID, "protonet", [corpus]).items() | min(attribute="1.mean"))[0][1] == 10) }}{% endfor %}
{% for corpus in "reuters-single", "crisis-tweets" %}{{ check(len(load_manifest(corpus).labels.validation) < 10) }}{% endfor %}


= Discussion

On our miniReuters, meta-learned and supervised starts pay when a task has one example of each topic. The evidence for what is particular to ATAML comes back only in part: its attention helps with a skip and five examples, and ATAML is then level with our MAML, which has a smaller budget.
For a later study we draw four lessons. Build what a paper leaves open in more than one way. Tune the baselines as the method is tuned, and check their thresholds. Add a supervised start that adapts in the same way. And repeat the split, since an interval over episodes hides its luck.
{{ check(start_gain.ahead, replicated_gap(SUPERVISED, RANDOM).ahead, replicated_gap(ATAML, TAML).high < MARGIN, replicated_gap(ATAML, ATAML_START).high < MARGIN) }}

== What limits these findings <limits>

*The readings are not complete.* The pretrained start, the fine-tuned meta-learned starts and most ablations have only the first. A skip also widens the states, and we have not tried the width alone.

{% set unimproved = provenance.count_unimproved(replicates.replicate_specs(MAML, k_shot=5)) %}
*Weakly trained rivals.* At 5 shots, in {{ unimproved }} of {{ REPLICATES }} replicates, MAML as drawn never beat its untrained weights on meta-validation, though we test its trained ones. As printed, it still gains when its budget ends. So those verdicts say little about MAML. But on the new splits it always beat those weights, and its gap over the random start is still {{ gap_on(other_splits.NEW, MAML, RANDOM, 5) }}.
{{ check(gap_on(other_splits.NEW, MAML, RANDOM, 5).behind, provenance.count_unimproved(replicates.replicate_specs(MAML, other_splits.NEW_SPLITS, k_shot=5)) == 0) }}
With a skip it also has a larger inner rate for its encoder, which may be a part of its gain.
The pretrained start also keeps its best weights, which limits the harm that claim 3 looks for.
{{ check(unimproved > 0, claims.CLAIMS[2].says == "Pretraining across tasks hurts") }}

{% set size_misses, direction_misses = verdicts.misses(judged, "size"), verdicts.misses(judged, "direction") %}
{% set tests = judged.drop_duplicates("comparison").adjusted_p.dropna() %}
*Few replicates.* With {{ REPLICATES }} values we cannot check the bell curve that a $t$-test assumes. The replicates share one pool of topics and one set of tuned settings, so their intervals speak for this corpus and this search only. Of the {{ len(tests) }} corrected $p$-values as drawn, {{ sum(tests.between(0.04, 0.06)) }} lie within 0.01 of the level.
So a further replicate could also change a verdict that has no mark. We take the paper's gaps as exact, though they have luck of their own.

*An uneven rule.* A claim needs a corrected test to hold, but an uncorrected interval can decide against it. That matters little here. Of {{ size_misses[0] }} intervals that miss the paper's size, a corrected test agrees for {{ size_misses[1] }}.
Of {{ direction_misses[0] }} that miss the margin, it agrees for {{ direction_misses[1] }}.
{{ check(size_misses[1] >= 0.9 * size_misses[0], direction_misses[1] >= 0.9 * direction_misses[0]) }}

== What was easy

The paper states ATAML in a few equations and one algorithm, which translate almost line by line into code. It prints many tables, so most claims have a figure to meet. And since ATAML's encoder is frozen, a task needs each text encoded only once, which makes many test episodes cheap.

== What was hard

Most of the work lay in what the papers leave open: sizes, rates, steps, topics, and every setting of the baselines. A choice that looks neutral need not be. We gave the rescaling to every attentive network alike, and it favoured the baseline.
Keeping the comparison fair was as hard. MAML adapts every weight, so it got a smaller budget than ATAML, and a gap between the two is not one between their algorithms alone. The hybrid paper has no scores, sizes or data, so there we could test only its aim.
{{ check(robustness.gain(RANDOM, PRINTED).mean < robustness.gain(ATAML, PRINTED).mean) }}

// Typst takes only digits for a year.
#bibliography(bytes(read("/references.bib").replace("year = {n.d.}", "")), title: [References], style: "ieee")
