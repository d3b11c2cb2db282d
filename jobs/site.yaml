# pollwatch serve over jobs/flink-deployment.yaml's output, with the image of jobs/Dockerfile.
# The site has no login: offer this Service only through a proxy that has one, at the address of --site-url.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pollwatch-site
spec:
  selector:
    matchLabels: {app: pollwatch-site}
  template:
    metadata:
      labels: {app: pollwatch-site}
    spec:
      # It needs only to read the results.
      serviceAccountName: pollwatch-site
      containers:
        - name: site
          image: pollwatch:latest
          imagePullPolicy: IfNotPresent
          command: [/opt/pollwatch/bin/pollwatch]
          args:
            - serve
            - s3://my-results/pollwatch
            - --listen=0.0.0.0:8080
            - --site-url=https://ops.example.com/pollwatch
            - --cache=/cache
            - --cache-size=10gb
          env:
            # Queries run outside the heap, four at a time, in 1 GB each.
            - {name: POLLWATCH_JAVA_OPTS, value: -Xms256m -Xmx1g}
          ports:
            - {name: http, containerPort: 8080}
          # The page is served even while the bucket is unreachable, and then says so.
          readinessProbe:
            httpGet: {path: /, port: http}
          resources:
            limits: {cpu: 2, memory: 6Gi}
          volumeMounts:
            - {name: cache, mountPath: /cache}
      volumes:
        - name: cache
          emptyDir: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pollwatch-site
---
apiVersion: v1
kind: Service
metadata:
  name: pollwatch-site
spec:
  selector: {app: pollwatch-site}
  ports:
    - {name: http, port: 80, targetPort: http}
