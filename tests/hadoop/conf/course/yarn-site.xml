<!-- As Apache's single-node guide leaves it: no PATH or LANG in a container, and the check on virtual memory on. -->
<configuration>
  <property><name>yarn.nodemanager.aux-services</name><value>mapreduce_shuffle</value></property>
  <property><name>yarn.nodemanager.env-whitelist</name><value>JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,HADOOP_CONF_DIR,CLASSPATH_PREPEND_DISTCACHE,HADOOP_YARN_HOME,HADOOP_MAPRED_HOME</value></property>
  <property><name>yarn.resourcemanager.hostname</name><value>127.0.0.1</value></property>
  <property><name>yarn.nodemanager.hostname</name><value>127.0.0.1</value></property>
  <property><name>yarn.application.classpath</name><value>@STATE@/conf,@HOME@/lib/*</value></property>
  <property><name>yarn.nodemanager.disk-health-checker.enable</name><value>false</value></property>
  <!-- By default the check comes every 3 s, so that a short task escapes it by luck. -->
  <property><name>yarn.nodemanager.container-monitor.interval-ms</name><value>500</value></property>
</configuration>
