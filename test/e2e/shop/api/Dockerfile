FROM busybox:1.37
COPY www /www
