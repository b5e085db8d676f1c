<?xml version="1.0"?>
<configuration>
  <property name="yarn.scheduler.capacity.resource-calculator" value="org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"/>
  <property name="yarn.scheduler.capacity.maximum-am-resource-percent" value="0.5"/>
  <property name="yarn.scheduler.capacity.node-locality-delay" value="0"/>
  <property name="yarn.scheduler.capacity.root.queues" value="default,etl"/>
  <property name="yarn.scheduler.capacity.root.default.capacity" value="50"/>
  <property name="yarn.scheduler.capacity.root.default.user-limit-factor" value="2"/>
  <property name="yarn.scheduler.capacity.root.etl.capacity" value="50"/>
  <property name="yarn.scheduler.capacity.root.etl.user-limit-factor" value="2"/>
</configuration>
