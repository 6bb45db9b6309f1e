<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="swing" tests="3" failures="0" errors="0" time="0.050">
  <testsuite skipped="0" name="swing" tests="3" failures="0" errors="0" time="0.050">
    <testcase classname="swing" name="energy" time="0"/>
    <testcase classname="swing" name="exact_period" time="0"/>
    <testcase classname="swing" name="every run was solved" time="0"/>
  </testsuite>
</testsuites>
