<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="casebook" tests="46" failures="10" errors="1" time="0.036">
  <testsuite name="api" tests="1" failures="0" errors="0" time="0.000" skipped="0">
    <testcase classname="api" name="api::1" time="0.000235"/>
  </testsuite>
  <testsuite name="compare (cat.sh)" tests="13" failures="8" errors="0" time="0.027" skipped="1">
    <testcase classname="compare (cat.sh)" name="compare::inline/1" time="0.001919"/>
    <testcase classname="compare (cat.sh)" name="compare::inline/2" time="0.002283">
      <failure type="WA" message="WA: line 1, token 1: expected `YES`, found `Yes`">WA compare::inline/2 (cat.sh)
  line 1, token 1: expected `YES`, found `Yes`
  hint: only the letter case differs; if any case is right, set `ignore_case = true`
  input:
    Yes
  expected:
    &gt;    1 | YES
  found:
    &gt;    1 | Yes
  rerun: casebook run compare::inline/2 --solution cat.sh
</failure>
    </testcase>
    <testcase classname="compare (cat.sh)" name="compare::inline/3" time="0.001893"/>
    <testcase classname="compare (cat.sh)" name="compare::inline/4" time="0.001928">
      <failure type="WA" message="WA: line 1, token 1: expected `1000`, found `1000.5`">WA compare::inline/4 (cat.sh)
  line 1, token 1: expected `1000`, found `1000.5`
  input:
    1000.5
  expected:
    &gt;    1 | 1000
  found:
    &gt;    1 | 1000.5
  rerun: casebook run compare::inline/4 --solution cat.sh
</failure>
    </testcase>
    <testcase classname="compare (cat.sh)" name="compare::inline/5" time="0.002286"/>
    <testcase classname="compare (cat.sh)" name="compare::inline/6" time="0.001984">
      <failure type="WA" message="WA: line 1, token 1: expected `0.5`, found `0.5000001`">WA compare::inline/6 (cat.sh)
  line 1, token 1: expected `0.5`, found `0.5000001`
  hint: the numbers agree within 1e-6; print more digits or the same format, or set `tolerance`
  input:
    0.5000001
  expected:
    &gt;    1 | 0.5
  found:
    &gt;    1 | 0.5000001
  rerun: casebook run compare::inline/6 --solution cat.sh
</failure>
    </testcase>
    <testcase classname="compare (cat.sh)" name="compare::inline/7" time="0.002324">
      <failure type="WA" message="WA: line 1: the whitespace differs">WA compare::inline/7 (cat.sh)
  line 1: the whitespace differs
  hint: only the spacing differs; `compare = &quot;tokens&quot;` ignores it
  input:
    a  b
  expected:
    &gt;    1 | a b
  found:
    &gt;    1 | a··b
  rerun: casebook run compare::inline/7 --solution cat.sh
</failure>
    </testcase>
    <testcase classname="compare (cat.sh)" name="compare::inline/8" time="0.002040">
      <failure type="WA" message="WA: line 1: the whitespace differs">WA compare::inline/8 (cat.sh)
  line 1: the whitespace differs
  hint: only the spacing differs; `compare = &quot;tokens&quot;` ignores it
  input:
    a
  expected:
    &gt;    1 | a
  found:
    &gt;    1 | a·
  rerun: casebook run compare::inline/8 --solution cat.sh
</failure>
    </testcase>
    <testcase classname="compare (cat.sh)" name="compare::inline/9" time="0.002079">
      <skipped message="RAN: not compared"/>
    </testcase>
    <testcase classname="compare (cat.sh)" name="compare::inline/10" time="0.002025"/>
    <testcase classname="compare (cat.sh)" name="compare::inline/11" time="0.001828">
      <failure type="WA" message="WA: line 1, token 2: expected `2`, found the end of the output">WA compare::inline/11 (cat.sh)
  line 1, token 2: expected `2`, found the end of the output
  hint: the output is right so far, but cut short
  input:
    1
  expected:
    &gt;    1 | 1 2
  found:
         1 | 1
    &gt;    2 | (the end)
  rerun: casebook run compare::inline/11 --solution cat.sh
</failure>
    </testcase>
    <testcase classname="compare (cat.sh)" name="compare::inline/12" time="0.002008">
      <failure type="WA" message="WA: line 1, token 2: expected the end of the output, found `2`">WA compare::inline/12 (cat.sh)
  line 1, token 2: expected the end of the output, found `2`
  hint: the output is right, but goes on; debug output belongs on standard error
  input:
    1 2
  expected:
    &gt;    1 | 1
  found:
    &gt;    1 | 1 2
  rerun: casebook run compare::inline/12 --solution cat.sh
</failure>
    </testcase>
    <testcase classname="compare (cat.sh)" name="compare::unanswered" time="0.002346">
      <failure type="RAN" message="RAN: there is no answer to check the output against">RAN compare::unanswered (cat.sh)
  there is no answer to check the output against
  hint: save the answer beside the input, as NAME.ans; in an archive, `casebook record` saves this output as that
  input:
    7
  output:
    7
  rerun: casebook run compare::unanswered --solution cat.sh
</failure>
    </testcase>
  </testsuite>
  <testsuite name="divisor" tests="2" failures="0" errors="0" time="0.000" skipped="0">
    <testcase classname="divisor" name="divisor::1" time="0.000129"/>
    <testcase classname="divisor" name="divisor::unanswered" time="0.000155"/>
  </testsuite>
  <testsuite name="echo" tests="2" failures="1" errors="0" time="0.000" skipped="0">
    <testcase classname="echo" name="echo::1" time="0.000220"/>
    <testcase classname="echo" name="echo::2" time="0.000161">
      <failure type="WA" message="WA: that is not 40">WA echo::2
  that is not 40
  input:
    40
  transcript (&gt; solution, &lt; interactor):
    &lt; 40
    &gt; 9
  rerun: casebook run echo::2
</failure>
    </testcase>
  </testsuite>
  <testsuite name="example" tests="1" failures="0" errors="0" time="0.000" skipped="0">
    <testcase classname="example" name="example::sample/1" time="0.000120"/>
  </testsuite>
  <testsuite name="outside/kattis (cat.sh)" tests="2" failures="1" errors="0" time="0.004" skipped="0">
    <testcase classname="outside/kattis (cat.sh)" name="outside/kattis::1" time="0.001862"/>
    <testcase classname="outside/kattis (cat.sh)" name="outside/kattis::2" time="0.001813">
      <failure type="WA" message="WA: no ping">WA outside/kattis::2 (cat.sh)
  no ping
  input:
    pong
  transcript (&gt; solution, &lt; interactor):
    &lt; pong
    &gt; pong
  rerun: casebook run outside/kattis::2 --solution cat.sh
</failure>
    </testcase>
  </testsuite>
  <testsuite name="outside/testlib" tests="2" failures="0" errors="0" time="0.002" skipped="0">
    <testcase classname="outside/testlib" name="outside/testlib::1" time="0.000922"/>
    <testcase classname="outside/testlib" name="outside/testlib::generated" time="0.000799"/>
  </testsuite>
  <testsuite name="round/sum" tests="21" failures="0" errors="0" time="0.003" skipped="0">
    <properties><property name="score" value="100.5"/><property name="max_score" value="100.5"/></properties>
    <testcase classname="round/sum" name="round/sum::3" time="0.000109"/>
    <testcase classname="round/sum" name="round/sum::4" time="0.000171"/>
    <testcase classname="round/sum" name="round/sum::05" time="0.000181"/>
    <testcase classname="round/sum" name="round/sum::6" time="0.000116"/>
    <testcase classname="round/sum" name="round/sum::9" time="0.000151"/>
    <testcase classname="round/sum" name="round/sum::generated/brute" time="0.000105"/>
    <testcase classname="round/sum" name="round/sum::generated/main" time="0.000124"/>
    <testcase classname="round/sum" name="round/sum::inline/1" time="0.000099"/>
    <testcase classname="round/sum" name="round/sum::input" time="0.000148"/>
    <testcase classname="round/sum" name="round/sum::saved/blank" time="0.000096"/>
    <testcase classname="round/sum" name="round/sum::saved/bom" time="0.000135"/>
    <testcase classname="round/sum" name="round/sum::saved/cr" time="0.000099"/>
    <testcase classname="round/sum" name="round/sum::saved/crlf" time="0.000122"/>
    <testcase classname="round/sum" name="round/sum::saved/unended" time="0.000096"/>
    <testcase classname="round/sum" name="round/sum::saved/utf16" time="0.000137"/>
    <testcase classname="round/sum" name="round/sum::small/1" time="0.000100"/>
    <testcase classname="round/sum" name="round/sum::small/2" time="0.000097"/>
    <testcase classname="round/sum" name="round/sum::strain/memory" time="0.000134"/>
    <testcase classname="round/sum" name="round/sum::strain/output" time="0.000097"/>
    <testcase classname="round/sum" name="round/sum::strain/time" time="0.000123"/>
    <testcase classname="round/sum" name="round/sum::tests/08" time="0.000096"/>
  </testsuite>
  <testsuite name="unsupported" tests="1" failures="0" errors="0" time="0.000" skipped="1">
    <testcase classname="unsupported" name="unsupported::inline/1" time="0.000000">
      <skipped message="SKIP: this problem cannot be judged: it has two passes"/>
    </testcase>
  </testsuite>
  <testsuite name="casebook" tests="1" failures="0" errors="1" time="0.000" skipped="0">
    <testcase classname="casebook" name="error 1: cases/unsupported/problem.toml" time="0.000000">
      <error type="setup" message="this problem cannot be judged: it has two passes">cases/unsupported/problem.toml:1: this problem cannot be judged: it has two passes
    1 | unsupported = &quot;it has two passes&quot;</error>
    </testcase>
  </testsuite>
</testsuites>
