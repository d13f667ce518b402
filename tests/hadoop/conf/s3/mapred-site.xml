<configuration>
  <property><name>mapreduce.framework.name</name><value>yarn</value></property>
  <property><name>mapreduce.application.classpath</name><value>@STATE@/conf,@HOME@/lib/*,@HOME@-s3/*</value></property>
  <!-- Amazon's SDK must not look for the metadata service of EC2. -->
  <property><name>yarn.app.mapreduce.am.env</name><value>AWS_EC2_METADATA_DISABLED=true</value></property>
  <property><name>mapreduce.map.env</name><value>AWS_EC2_METADATA_DISABLED=true</value></property>
  <property><name>mapreduce.reduce.env</name><value>AWS_EC2_METADATA_DISABLED=true</value></property>
  <property><name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name><value>@HEARTBEAT@</value></property>
</configuration>
