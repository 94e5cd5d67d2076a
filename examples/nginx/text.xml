<text format="clf"
      logFormat='$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent rt=$request_time cache=$upstream_cache_status'>
  <field name="upstream_cache_status" type="enum{HIT,MISS,EXPIRED,BYPASS}"/>
</text>
