<configuration>
  <property><name>mapreduce.framework.name</name><value>yarn</value></property>
  <property><name>mapreduce.application.classpath</name><value>@STATE@/conf,@HOME@/lib/*</value></property>
</configuration>
