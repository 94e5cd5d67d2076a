<text format="syslog" description="Syslog: RFC 3164, RFC 5424, and the files that syslog daemons write."/>
