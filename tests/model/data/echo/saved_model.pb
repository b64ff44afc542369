É
"serveð

2
float16Placeholder*
dtype0*
shape:
2
float32Placeholder*
dtype0*
shape:
2
float64Placeholder*
dtype0*
shape:
4
	complex64Placeholder*
dtype0*
shape:
5

complex128Placeholder*
dtype0*
shape:
/
boolPlaceholder*
dtype0
*
shape:
/
int8Placeholder*
dtype0*
shape:
0
int16Placeholder*
dtype0*
shape:
0
int32Placeholder*
dtype0*
shape:
0
int64Placeholder*
dtype0	*
shape:
0
uint8Placeholder*
dtype0*
shape:
1
uint16Placeholder*
dtype0*
shape:
1
uint32Placeholder*
dtype0*
shape:
1
uint64Placeholder*
dtype0*
shape:
1
stringPlaceholder*
dtype0*
shape:
&
IdentityIdentityfloat16*
T0
(

Identity_1Identityfloat32*
T0
(

Identity_2Identityfloat64*
T0
*

Identity_3Identity	complex64*
T0
+

Identity_4Identity
complex128*
T0
%

Identity_5Identitybool*
T0

%

Identity_6Identityint8*
T0
&

Identity_7Identityint16*
T0
&

Identity_8Identityint32*
T0
&

Identity_9Identityint64*
T0	
'
Identity_10Identityuint8*
T0
(
Identity_11Identityuint16*
T0
(
Identity_12Identityuint32*
T0
(
Identity_13Identityuint64*
T0
(
Identity_14Identitystring*
T0"Ñ*T
boolL

x
bool:0

y
Identity_5:0
tensorflow/serving/predict*`

complex128R

x
complex128:0
y
Identity_4:0tensorflow/serving/predict*^
	complex64Q

x
complex64:0
y
Identity_3:0tensorflow/serving/predict*X
float16M

x
	float16:0
y

Identity:0tensorflow/serving/predict*Z
float32O

x
	float32:0
y
Identity_1:0tensorflow/serving/predict*Z
float64O

x
	float64:0
y
Identity_2:0tensorflow/serving/predict*V
int16M

x
int16:0
y
Identity_7:0tensorflow/serving/predict*V
int32M

x
int32:0
y
Identity_8:0tensorflow/serving/predict*V
int64M

x
int64:0	
y
Identity_9:0	tensorflow/serving/predict*T
int8L

x
int8:0
y
Identity_6:0tensorflow/serving/predict*Y
stringO

x
string:0
y
Identity_14:0tensorflow/serving/predict*Y
uint16O

x
uint16:0
y
Identity_11:0tensorflow/serving/predict*Y
uint32O

x
uint32:0
y
Identity_12:0tensorflow/serving/predict*Y
uint64O

x
uint64:0
y
Identity_13:0tensorflow/serving/predict*W
uint8N

x
uint8:0
y
Identity_10:0tensorflow/serving/predict